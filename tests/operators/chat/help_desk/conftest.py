import pytest


@pytest.fixture
def desk(informed):
    return lambda **options: informed(help_in=["help"], **options)
