import pytest

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.provenance import Edit
from quarkmind.model.record import Tick
from quarkmind.model.topic import Envelope
from tests.support.busy_server import model
from tests.support.chat import GENERAL


def run_until_asked(chat, purpose):
    for _ in range(60):
        chat.now += 60
        chat.runner.send(Envelope(EVENTS, chat.key, Tick(at=chat.at)))
        while not chat.requests(purpose) and chat.replay.step():
            chat.runner.drain()
            chat.runner.commit()
        if chat.requests(purpose):
            return
    pytest.fail(f"no {purpose} request")


@pytest.mark.parametrize("purpose", ["importance", "reflect"])
def test_a_job_that_an_edit_ends_is_done_again_with_the_new_words(server, purpose):
    chat, said = server(mode="live", key="1", script=model), []
    for number in range(5):
        said.append(chat.say("bo", f"fact {number}", to="ada"))
        chat.wait(5)
    run_until_asked(chat, purpose)
    chat.without_answers(Edit(at=chat.at, id=said[0], channel=GENERAL.id, author="bo", text="new"))
    chat.say("cy", to="ada")
    for _ in range(30):
        chat.wait(60)
    first, again, *_ = chat.prompts(purpose)
    assert ("fact 0" in first, "fact 0" in again) == (True, False)
    assert all(f"fact {number}" in again for number in range(1, 5))
