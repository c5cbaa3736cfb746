import pytest

from tests.support.knowledge import publish, reader, write_pages


@pytest.fixture
def docs(tmp_path):
    return write_pages(tmp_path)


@pytest.fixture
def informed(server, docs):
    """Makes servers whose character has read the manual."""

    def make(script=None, home=None, key="history:1", **fields):
        chat = server(member := reader(docs, **fields), script=script, home=home, key=key)
        publish(chat, member)
        return chat

    return make
