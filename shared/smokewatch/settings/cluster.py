"""[kafka] and [redis]: the servers that separate workers share."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, FilePath, SecretStr, model_validator

from smokewatch.settings.base import Section, Several


def _host_and_port(address: str) -> str:
    found = re.fullmatch(r"(?:\[[0-9A-Fa-f:.]+\]|[\w.-]+):([0-9]{1,5})", address)
    if not (found and 0 < int(found[1]) < 2**16):
        raise ValueError("must be a host and a port, as in kafka:9092")
    return address


Address = Annotated[str, AfterValidator(_host_and_port)]


class KafkaSettings(Section):
    servers: Several[Address] = Field(default=(), description="Bootstrap servers, as host:port.")
    prefix: str = Field(
        default="smokewatch.",
        pattern=r"^[A-Za-z0-9._-]{0,200}$",
        description="Put before the name of every topic and consumer group.",
    )
    partitions: int = Field(
        default=6, ge=1, description="Of each new topic of posts: the most replicas of a stage."
    )
    replication: int | None = Field(
        default=None, ge=1, description="Of each new topic. If not set, one a broker, up to 3."
    )
    raw_retention_hours: float = Field(
        default=6, ge=0.1, le=87_600, description="For the topics that hold unfiltered posts."
    )
    retention_days: float = Field(default=7, ge=0.01, le=3650, description="For every other topic.")
    session_seconds: float = Field(
        default=15, ge=1, le=1800, description="How long a dead worker keeps its partitions."
    )
    input_prefiltered: bool = Field(
        default=False, description="The input topic gets posts found by keyword: no denominator."
    )

    tls: bool = Field(default=False, description="Encrypt, and verify the brokers' certificates.")
    tls_ca: FilePath | None = Field(
        default=None, description="The authorities to trust, in PEM. The system's, if not set."
    )
    tls_certificate: FilePath | None = Field(default=None, description="A client certificate.")
    tls_key: FilePath | None = Field(default=None, description="That certificate's private key.")
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = Field(
        default=None, description="How to log in."
    )
    username: str | None = Field(default=None, description="The SASL user.")
    password: SecretStr | None = Field(default=None, description="The SASL password.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.tls and (self.tls_ca or self.tls_certificate):
            raise ValueError("tls_ca and tls_certificate need tls = true")
        if self.tls_key and not self.tls_certificate:
            raise ValueError("tls_key needs tls_certificate")
        login = (self.sasl_mechanism, self.username, self.password)
        if any(login) and not all(login):
            raise ValueError("set all of sasl_mechanism, username and password, or none")
        if self.sasl_mechanism == "PLAIN" and not self.tls:
            raise ValueError("PLAIN sends the password as it is, so it needs tls = true")
        return self


class RedisSettings(Section):
    url: SecretStr | None = Field(default=None, description="As in redis://host:6379/0.")
    expiry_days: float = Field(
        default=7, gt=0, description="How long the history of a silent author stays cached."
    )
