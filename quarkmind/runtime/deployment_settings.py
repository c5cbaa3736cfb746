"""The settings of a deployment."""

import re
import ssl
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, SecretStr

from quarkmind.model.errors import InputError
from quarkmind.runtime.settings import Settings
from quarkmind.stores.sqlite.store import FILE_NAME

if TYPE_CHECKING:
    from quarkmind.sinks.kafka.oauth import Tokens

MOST_PARTITIONS = 4096


class DeploymentSettings(Settings):
    kafka: str | None = None
    """Bootstrap servers, with commas between them."""
    redis: SecretStr | None = None
    prefix: str = Field("", pattern=r"^[A-Za-z0-9._-]{0,100}$")
    """Starts every topic, group and Redis key, so that deployments can share their servers."""
    partitions: int | None = Field(None, ge=1, le=MOST_PARTITIONS)
    """For a new deployment. An existing one must have, or have had, this many."""
    replicas: int | None = Field(None, ge=1)
    """For new topics. By default three, or as many as the cluster is set up for."""
    min_in_sync: int | None = Field(None, ge=1)
    """The replicas that must have a record before it counts. By default all but one."""
    retention_days: float = Field(7, gt=0)

    kafka_tls: bool = False
    kafka_ca: Path | None = None
    kafka_cert: Path | None = None
    kafka_key: Path | None = None
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = "PLAIN"
    kafka_token_file: Path | None = None
    kafka_token_url: str | None = None
    """With it, the user name and the password are an OAuth client's id and secret."""
    kafka_scope: str | None = None
    kafka_extensions: str = Field("", pattern=r"^(\w+=[^,]+(, *\w+=[^,]+)*)?$")

    session_timeout: float = Field(15, ge=1)
    """Seconds of silence after which a worker's partitions go to others."""
    patience: float = Field(300, gt=0)
    """Seconds without progress after which a worker exits, for its supervisor to restart it."""
    drain_timeout: float = Field(20, ge=0)
    cache_mb: int | None = Field(None, ge=1)
    """The most that a worker keeps of rows and search indexes, shared between chat and mind."""
    linger_ms: float = Field(15, ge=0, le=1000)
    """The least time between two fetches, and the longest that a commit waits for others."""
    accept_loss: bool = False

    metrics: str | None = Field(None, pattern=r"^([\w.-]+:)?\d{1,5}$")
    """`PORT` or `HOST:PORT` for /metrics, /health and /ready."""
    log_format: Literal["text", "json"] | None = None
    """By default, text on a terminal and JSON elsewhere."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def deployed(self) -> bool:
        return bool(self.kafka or self.redis)

    @property
    def holds_nothing(self) -> bool:
        """Whether it names a home in which nothing has been kept."""
        return not self.deployed and not (self.lasting_home / FILE_NAME).is_file()

    @property
    def redis_url(self) -> str:
        if not self.redis:
            raise InputError("--redis", "give Redis's URL here or in QUARKMIND_REDIS")
        url = self.redis.get_secret_value()
        return url if "://" in url else f"redis://{url}"

    def cache_bytes(self, roles: Collection[str]) -> int:
        """`chat` runs alone where traffic is heavy, and then needs more history at hand."""
        return (self.cache_mb or (240 if set(roles) == {"chat"} else 80)) * 1_000_000

    def group(self, processor: str) -> str:
        return f"{self.prefix}quarkmind-{processor}"

    def kafka_client(self) -> dict[str, Any]:
        """The options that every aiokafka client takes."""
        if not self.kafka:
            raise InputError("--kafka", "give Kafka's HOST:PORT here or in QUARKMIND_KAFKA")
        tls = self._tls() if self.kafka_tls or self.kafka_ca or self.kafka_cert else None
        protocol = "SSL" if tls else "PLAINTEXT"
        signs_in = self.kafka_username or self.kafka_tokens
        return {
            "bootstrap_servers": [host.strip() for host in self.kafka.split(",")],
            "client_id": "quarkmind",
            "security_protocol": f"SASL_{protocol}" if signs_in else protocol,
            "ssl_context": tls,
            "sasl_mechanism": self.kafka_mechanism,
            "sasl_oauth_token_provider": self.kafka_tokens,
            "sasl_plain_username": self.kafka_username,
            "sasl_plain_password": (self.kafka_password or SecretStr("")).get_secret_value(),
        }

    @cached_property
    def kafka_tokens(self) -> "Tokens | None":
        file, url = self.kafka_token_file, self.kafka_token_url
        if (self.kafka_mechanism == "OAUTHBEARER") != bool(file or url) or (file and url):
            cause = "OAUTHBEARER goes with one of QUARKMIND_KAFKA_TOKEN_FILE and _TOKEN_URL"
            raise InputError("QUARKMIND_KAFKA_MECHANISM", cause)
        if not (file or url):
            return None
        if url and not (self.kafka_username and self.kafka_password):
            cause = "give the client's id and secret as QUARKMIND_KAFKA_USERNAME and _PASSWORD"
            raise InputError("QUARKMIND_KAFKA_TOKEN_URL", cause)
        if url and not re.match(r"https://|http://(localhost|127\.0\.0\.1)(:\d+)?/", url):
            raise InputError(
                "QUARKMIND_KAFKA_TOKEN_URL", "the secret goes there, so it needs https"
            )
        from quarkmind.sinks.kafka.oauth import Tokens

        secret = (self.kafka_password or SecretStr("")).get_secret_value()
        extra = dict(re.findall(r"(\w+)=([^,]+)", self.kafka_extensions))
        return Tokens(file, url, (self.kafka_username or "", secret), self.kafka_scope, extra)

    def _tls(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.kafka_ca)
            if self.kafka_cert:
                context.load_cert_chain(self.kafka_cert, self.kafka_key)
        except OSError as error:
            raise InputError("QUARKMIND_KAFKA_CA, _CERT or _KEY", str(error)) from None
        return context
