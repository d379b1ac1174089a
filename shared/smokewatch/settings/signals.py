"""[signals]: when a rise counts as a spike."""

from pydantic import Field

from smokewatch.settings.base import Section


class SignalsSettings(Section):
    alpha: float = Field(
        default=0.05, gt=0, le=0.5, description="The false discovery rate over a day's series."
    )
    min_posts: int = Field(
        default=5, ge=4, description="The fewest independent posts that make a signal or a term."
    )
    min_ratio: float = Field(
        default=1.25, ge=1, description="How many times the expected count a signal must reach."
    )
    term_ratio: float = Field(default=3, ge=1, description="The same, for an emerging term.")
