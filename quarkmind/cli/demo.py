"""`quarkmind demo`."""

from pathlib import Path

from quarkmind.cli.common.options import ApiBase, Home, Json, Model

SAMPLES = Path(__file__).parents[1] / "samples"


def demo(
    home: Home = None, model: Model = None, api_base: ApiBase = None, as_json: Json = False
) -> None:
    """Watch both worlds end to end, on synthetic samples."""
    from quarkmind.cli.chat.rehearsal import rehearse
    from quarkmind.cli.common.output import Printer, replaying
    from quarkmind.cli.demo_scenes import show_growth, show_sample_game
    from quarkmind.runtime.settings import Settings
    from quarkmind.services.rehearsal.tally import Tally
    from quarkmind.streams.sources.files.character_file import read_characters

    settings = Settings.with_flags(home=home, model=model, api_base=api_base)
    cast, printer = read_characters([]), Printer(as_json)
    with replaying(settings, printer, cast) as replay:
        printer.title("A character in a conversation", "a synthetic chat")
        rehearse(replay, printer, [SAMPLES / "workshop.json"], cast, tally=Tally())

        printer.title("A personality that grows", "three simulated weeks")
        if settings.model:
            printer.say(("Left out: it takes hundreds of calls. Run demo with no model.", "dim"))
        else:
            show_growth(replay, printer, cast[0])

        printer.title("A coach that checks its advice", "a synthetic game")
        show_sample_game(replay, printer)

        printer.title("Your turn")
        printer.say(
            "  quarkmind chat replay EXPORT.json     rehearse on a DiscordChatExporter file"
        )
        printer.say("  quarkmind chat talk                   talk with a character")
        printer.say("  quarkmind coach replay GAME.SC2Replay review one of your games")
