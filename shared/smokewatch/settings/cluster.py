"""[kafka] and [redis]: the servers that separate workers share."""

from pydantic import Field, SecretStr

from smokewatch.settings.base import Section, Several


class KafkaSettings(Section):
    servers: Several[str] = Field(default=(), description="Bootstrap servers, as host:port.")


class RedisSettings(Section):
    url: SecretStr | None = Field(default=None, description="As in redis://host:6379/0.")
    expiry_days: float = Field(
        default=7, gt=0, description="How long the history of a silent author stays cached."
    )
