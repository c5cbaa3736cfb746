import os

import pytest

from scripts.local_services import Kafka, Redis
from tests.support.deployment import Deployment, System, needed

# Read at import, before each test's environment is cleared: `with-services make test` sets them.
GIVEN = os.environ.get("QUARKMIND_KAFKA"), os.environ.get("QUARKMIND_REDIS")


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    """One Kafka and one Redis for the tests of this process, which keep apart by their prefixes."""
    if all(GIVEN):
        yield GIVEN
        return
    folder = tmp_path_factory.mktemp("services")
    with needed(), Redis(folder / "redis") as redis, Kafka(folder / "kafka") as kafka:
        yield kafka.hosts, redis.url


@pytest.fixture
def deploy(services, tmp_path):
    made = []

    def make(kafka=services[0], redis=services[1], **fields):
        made.append(Deployment(tmp_path, kafka, redis, **fields))
        return made[-1]

    yield make
    for deployment in made:
        deployment.close()
        if deployment.settings.kafka == services[0]:
            deployment.delete_topics()


@pytest.fixture
def deployment(deploy):
    return deploy()


@pytest.fixture
def own_redis(tmp_path):
    with needed(), Redis(tmp_path / "redis") as redis:
        yield redis


@pytest.fixture(params=["embedded", "deployed"])
def system(request, tmp_path):
    if request.param == "embedded":
        return System(home=tmp_path / "home")
    return request.getfixturevalue("deploy")(partitions=2)
