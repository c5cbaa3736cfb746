"""Turns the errors of Kafka and Redis into messages that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

from aiokafka.errors import KafkaConnectionError, KafkaError
from redis import AuthenticationError, RedisError

from quarkmind.app.deployed.settings import DeploymentSettings
from quarkmind.model.errors import QuarkMindError
from quarkmind.sinks.secrets import redact


def describe(error: KafkaError | RedisError, settings: DeploymentSettings) -> str:
    if isinstance(error, RedisError):
        wrong = "password" if isinstance(error, AuthenticationError) else "address"
        where = redact(settings.redis_url)
        return f"Redis at {where}: {error} Check the {wrong} in --redis or QUARKMIND_REDIS."
    if isinstance(error, KafkaConnectionError):
        return (
            f"Kafka at {settings.kafka} cannot be reached, or refuses the login. Check that it "
            "runs, and --kafka or QUARKMIND_KAFKA, and the TLS and SASL settings."
        )
    return f"Kafka at {settings.kafka}: {error}"


@contextmanager
def explained(settings: DeploymentSettings) -> Iterator[None]:
    try:
        yield
    except (KafkaError, RedisError) as error:
        raise QuarkMindError(describe(error, settings)) from error
