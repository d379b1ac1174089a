"""All settings, from flags, then SMOKEWATCH_* variables, then one TOML file."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from smokewatch.errors import UserError, describe
from smokewatch.settings.cluster import KafkaSettings, RedisSettings
from smokewatch.settings.history import HistorySettings
from smokewatch.settings.lexicon import LexiconSettings
from smokewatch.settings.monitoring import MonitoringSettings
from smokewatch.settings.notify import NotifySettings
from smokewatch.settings.privacy import PrivacySettings
from smokewatch.settings.signals import SignalsSettings
from smokewatch.settings.sources import SourcesSettings
from smokewatch.settings.web import WebSettings

DEFAULT_FILE = Path("smokewatch.toml")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SMOKEWATCH_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    data_dir: Path = Field(
        default=Path("smokewatch-data"), description="Where the embedded monitor keeps its state."
    )
    model: Path | None = Field(default=None, description="A model folder to use instead of ours.")
    threads: int | None = Field(
        default=None, ge=1, description="Cores to scan and classify on. All, if not set."
    )
    database_url: SecretStr | None = Field(
        default=None, description="PostgreSQL, as in postgresql://user:password@host/database."
    )
    secret_key: SecretStr | None = Field(
        default=None,
        min_length=32,
        description="The key of authors' pseudonyms. Generated when embedded; a cluster needs one.",
    )

    lexicon: LexiconSettings = LexiconSettings()
    history: HistorySettings = HistorySettings()
    privacy: PrivacySettings = PrivacySettings()
    sources: SourcesSettings = SourcesSettings()
    notify: NotifySettings = NotifySettings()
    web: WebSettings = WebSettings()
    signals: SignalsSettings = SignalsSettings()
    monitoring: MonitoringSettings = MonitoringSettings()
    kafka: KafkaSettings = KafkaSettings()
    redis: RedisSettings = RedisSettings()

    @property
    def clustered(self) -> bool:
        return bool(self.kafka.servers)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # The file's values are passed as arguments, and variables outrank them.
        return env_settings, init_settings


def load_settings(file: Path | None = None, **flags: Any) -> Settings:
    """Read the settings. A flag that is None was not given; a dict updates that section."""
    if file is None and (named := os.environ.get("SMOKEWATCH_CONFIG")):
        file = Path(named)
    if file is None and DEFAULT_FILE.exists():
        file = DEFAULT_FILE
    try:
        settings = Settings(**tomllib.loads(file.read_text("utf-8-sig")) if file else {})
        return _with_flags(settings, flags)
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise UserError(f"Cannot read the settings in {file} as UTF-8 TOML: {error}") from error
    except ValidationError as error:
        raise UserError(f"Invalid settings: {describe(error)}") from None
    except SettingsError as error:
        raise UserError(f"Invalid settings: {error}") from None


def _with_flags(settings: Settings, flags: dict[str, Any]) -> Settings:
    update = {}
    for name, value in flags.items():
        if isinstance(value, dict):
            section = getattr(settings, name)
            earlier = {key: getattr(section, key) for key in section.model_fields_set}
            given = {key: item for key, item in value.items() if item is not None}
            update[name] = section.model_validate(earlier | given)
        elif value is not None:
            update[name] = value
    return settings.model_copy(update=update)
