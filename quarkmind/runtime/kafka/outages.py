"""The errors of Kafka and Redis: waited out, or turned into messages that say what to do."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from aiokafka.errors import KafkaConnectionError, KafkaError
from redis import AuthenticationError, RedisError

from quarkmind.model.errors import QuarkMindError
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.supervision import heed_cancellation, pause
from quarkmind.sinks.secrets import redact

log = logging.getLogger(__name__)

T = TypeVar("T")


async def despite_outages(publish: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            result = await publish()
        except (KafkaError, RedisError) as error:
            log.warning("publishing failed; trying again", extra={"cause": str(error)})
            await pause(1)
        else:
            heed_cancellation()
            return result


def describe(error: KafkaError | RedisError, settings: DeploymentSettings) -> str:
    if isinstance(error, RedisError):
        wrong = "password" if isinstance(error, AuthenticationError) else "address"
        where = redact(settings.redis_url)
        return f"Redis at {where}: {error} Check the {wrong} in --redis or QUARKMIND_REDIS."
    if (tokens := settings.kafka_tokens) and tokens.problem:
        return redact(f"Kafka at {settings.kafka} needs a token, and {tokens.problem}.")
    if "Authorization" in type(error).__name__:
        return f"Kafka at {settings.kafka}: {error}. docs/deployment.md lists the ACLs to grant."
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
