"""[sources]: which posts are read, and how each live service is reached."""

from pydantic import Field

from smokewatch.settings.base import Section, Several


class SourcesSettings(Section):
    languages: Several[str] = Field(
        default=("en",), description="Posts that declare another are skipped. Empty keeps all."
    )
