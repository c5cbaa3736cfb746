"""The review and its index on a phone, compared with the commands' records."""

import time
from math import dist
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time
from quarkmind.model.game.measures import MEASURES
from quarkmind.model.record import HOUR
from quarkmind.sinks.reports.charts import Series, chart, in_order
from quarkmind.sinks.reports.pages import chart_script
from tests.support.browser import browser
from tests.support.cli import quarkmind
from tests.support.game.replay_writer import sample_game, write_replay
from tests.support.needs import real_data

pytestmark = pytest.mark.slow

NAME, OPPONENT = '<img src=x onerror="alert(1)">[bold]&', "</style><script>Зерг"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Three losses, reviewed in turn and then again, which writes the pages."""
    folder, now = tmp_path_factory.mktemp("reviews"), int(time.time() * 1000)
    for n in (1, 2, 3):
        game = sample_game(OPPONENT, NAME, map=f"</title><b>{n}", began=now + n * HOUR)
        write_replay(folder / f"{n}.SC2Replay", game)
    kept = ("--home", folder / "home", "--json")
    replay = ("coach", "replay", folder, "--player", 2, *kept)
    first = quarkmind(*replay)
    again = quarkmind(*replay, "--reports", folder)
    reviews = first.values("sc2.reviews")
    return SimpleNamespace(
        reviews=reviews,
        again=again,
        pages=[next(folder.glob(f"*{review['game']}.html")) for review in reviews],
        index=folder / "index.html",
        stats=quarkmind("coach", "stats", *kept).values("game.stats")[0],
    )


@pytest.fixture(scope="module")
def phone():
    with browser() as chromium:
        yield chromium.new_context(viewport={"width": 360, "height": 740}, has_touch=True)


@pytest.fixture
def show(phone):
    """Opens a page, and checks afterwards that nothing failed, was fetched or overflowed."""
    page, faults = phone.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.is_navigation_request() or faults.append(sent.url))

    def go(path):
        page.goto(path.as_uri())
        expect(page.locator("[part=plot] text").first).to_be_attached()
        return page

    yield go
    assert faults == [] and page.evaluate("document.documentElement.scrollWidth") == 360
    page.close()


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def tap(figure, loop):
    """Where a reader would, going by the labels of the axis."""
    plot = figure.locator("[part=plot]")
    zero, four = (
        float(plot.get_by_text(t, exact=True).get_attribute("x")) for t in ("0:00", "4:00")
    )
    plot.tap(position={"x": zero + (four - zero) * loop / (4 * LOOPS_PER_MINUTE), "y": 60})


def rows(part):
    return {
        cells[0]: cells[1:] for row in part.locator("tbody tr").all() if (cells := texts(row, "td"))
    }


def test_a_review_opens_with_the_cause_then_drills_builds_and_measures(played, show):
    page, review = show(played.pages[2]), played.reviews[2]
    sections = page.locator("section").evaluate_all("all => all.map(each => each.id)")
    assert sections[:6] == ["cause", "drills", "verdicts", "armies", "fights", "builds"]
    assert texts(page, "#cause h2")[0].startswith("Why you lost")
    assert texts(page, ".cause") == [
        review["cause"]["text"],
        f"What to change. {review['cause']['lesson']}",
    ]
    assert texts(page, "#drills h3") == [drill["text"] for drill in review["drills"]]
    (for_cost,) = (drill["text"] for drill in review["drills"] if drill["follows_cost"])
    assert texts(page, "#costs li:first-child .reason") == [f"Drill: {for_cost}"]
    shown = rows(page.locator("#measures"))
    assert len(shown) == len(review["standing"]["comparisons"])
    for row in review["standing"]["comparisons"]:
        measure = MEASURES[row["measure"]]
        assert shown[measure.title][0].endswith(measure.shown(row["value"]))


def test_the_plan_shows_where_the_game_turned_and_the_list_has_every_fight(show, tmp_path):
    replay, report = real_data("sc2/d06.SC2Replay"), tmp_path / "raid.html"
    run = quarkmind("coach", "replay", replay, "--player", 2, "--report", report, "--json")
    page, (review,) = show(report), run.values("sc2.reviews")
    times = [f"{game_time(one['loop'])}–{game_time(one['end'])}" for one in review["fights"]]
    assert texts(page, "#fights time") == times
    (turn,) = (one for one in review["fights"] if one["loop"] == review["cause"]["fight"])
    assert f"{turn['own']['lost']['Probe']} Probes" in texts(page, "#fights details[open]")[0]
    assert f"worth {turn['own']['army_value']:,}" in texts(page, "#armies h4")[0]
    ring, own, theirs = (
        page.locator(f".plan {part}").first.bounding_box()
        for part in (".centre", ".own .base", ".enemy .base")
    )
    near, far = (dist(*((box["x"], box["y"]) for box in (ring, base))) for base in (own, theirs))
    assert turn["where"] == "home" and near < far / 2


def test_advice_has_its_outcome_in_plain_words(played, show):
    page, game = show(played.pages[2]), played.reviews[2]["game"]
    words = {"endorsed": "✓ Done", "challenged": "✗ Not done"}
    outcomes = {each["advice"]: each["outcome"] for each in played.again.values("sc2.outcomes")}
    advice = [each["id"] for each in played.again.values("sc2.advice") if each["game"] == game]
    expected = [words.get(outcomes[each], "Not checked") for each in advice]
    assert "✗ Not done" in expected and texts(page, ".advice .badge") == expected


def test_a_minute_is_read_by_tap_by_key_and_in_the_table(played, show):
    page, review = show(played.pages[2]), played.reviews[2]
    figure, minute = page.locator("#game figure").first, 5 * LOOPS_PER_MINUTE
    workers = str(review["scorecard"]["measures"]["workers"])
    tap(figure, minute)
    assert texts(figure, "[part=place], [part=value]") == ["5:00", workers]
    figure.locator("[part=plot]").press("ArrowRight")
    assert texts(figure, "[part=place]") == ["5:15"]
    table = rows(figure)
    assert list(table) == [*(f"{n}:00" for n in range(9)), game_time(review["loop"])]
    assert table["5:00"] == [workers]
    odds = next(point["win"] for point in review["odds"] if point["loop"] >= minute)
    assert rows(page.locator("#cause"))["5:00"] == [f"{min(max(odds, 0.01), 0.99):.0%}"]
    assert page.locator("quark-chart").count() == page.locator("figure table").count()


def test_lines_and_bars_are_drawn_to_their_axis(show, tmp_path):
    axis, series = in_order("Day", "abc"), [Series("x", [10, None, 30]), Series("y", [20, 5, 20])]
    charts = chart("Lines", axis, series) + chart("Bars", axis, series, bars=True)
    (path := tmp_path / "charts.html").write_text(
        f'<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        f"<style>::part(plot) {{ width: 300px; height: 200px }}</style>{charts}"
        f"<script>{chart_script()}</script>",
        encoding="utf-8",
    )
    lines, bars = show(path).locator("[part=plot]").all()

    def values(plot, pixels):
        zero, ten = (
            float(plot.get_by_text(t, exact=True).get_attribute("y")) - 4 for t in ("0", "10")
        )
        return [round(10 * (pixel - zero) / (ten - zero)) for pixel in pixels]

    heights = lines.locator("polyline").evaluate_all(
        "all => all.map(l => [...l.points].map(p => p.y))"
    )
    assert [values(lines, line) for line in heights] == [[10, 30], [20, 5, 20]]
    edges = "all => all.map(r => [r.getBBox().y + r.getBBox().height, r.getBBox().y])"
    stacks = [values(bars, bar) for bar in bars.locator("rect:not([opacity])").evaluate_all(edges)]
    assert stacks == [[0, 10], [0, 30], [10, 30], [0, 5], [30, 50]]


def test_a_band_is_read_out_only_inside_it_and_with_its_times(played, show):
    page, blocks = show(played.pages[2]), played.reviews[2]["scorecard"]["blocks"]
    figure, block = page.locator("#game figure").nth(1), next(b for b in blocks if not b["planned"])

    def read_at(loop):
        tap(figure, loop)
        return figure.locator("[part=readout]").text_content()

    times = f"{game_time(block['start'])} to {game_time(block['end'])}"
    assert read_at((block["start"] + block["end"]) / 2).endswith(f"Supply block {times}")
    assert "Supply block" not in read_at(0)
    assert texts(figure, "[part=legend]") == ["Shaded: supply block"]
    assert f"Supply block, {times}." in figure.locator(".bands").text_content()


def test_a_game_reviewed_again_keeps_its_verdicts_drills_and_place(played, show):
    page, review = show(played.pages[1]), played.reviews[1]
    assert review["verdicts"]
    assert texts(page, "#verdicts h3") == [drill["text"] for drill in review["verdicts"]]
    marks = [mark.split()[-1].lower() for mark in texts(page, "#verdicts .badge")]
    assert marks == [drill["status"] for drill in review["verdicts"]]
    assert texts(page, "#drills > ol h3") == [drill["text"] for drill in review["drills"]]
    assert "game 1 of the 3" in texts(show(played.pages[0]), "#trend .lede")[0]


def test_the_index_agrees_with_coach_stats_and_links_both_ways(played, show):
    page, overall = show(played.index), played.stats["overall"]
    assert texts(page, ".record .figure") == [f"{overall['wins']}–{overall['losses']} 0% won"]
    assert texts(page, ".form b") == ["L"] * 3
    assert texts(page, ".causes b") == ["3 of 3"] and overall["losses"] == 3
    assert texts(page, ".race .drills h3") == [d["text"] for d in played.reviews[2]["drills"]]
    (workers,) = (each for each in played.stats["trends"] if each["measure"] == "workers")
    charted = texts(page.locator("figure", has_text="Workers at 5:00"), "td.number")
    assert charted == [str(value) for value in workers["values"]]
    page.locator(".games a").first.tap()
    expect(page).to_have_url(played.pages[2].as_uri())
    page.get_by_text("All games").first.tap()
    expect(page).to_have_url(played.index.as_uri())


def test_names_stay_text(played, show):
    for path in (played.index, played.pages[0]):
        page = show(path)
        assert {NAME, OPPONENT, "</title><b>1"} <= set(texts(page, "bdi"))
        assert page.locator("img").count() == 0


def test_allies_are_named(show, tmp_path):
    replay, report = real_data("sc2/d08.SC2Replay"), tmp_path / "team.html"
    run = quarkmind("coach", "replay", replay, "--player", "Broucek", "--report", report, "--json")
    setup = run.values("sc2.reviews")[0]["setup"]
    everyone = [setup["player"], *setup["allies"], *setup["opponents"]]
    assert len(everyone) == 8 and texts(show(report), "h1 bdi") == [p["name"] for p in everyone]
