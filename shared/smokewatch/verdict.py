"""What the model says about a text."""

from pydantic import BaseModel, ConfigDict, Field

from smokewatch.labels import Category, Head, Product, Relation, Severity, Status


class Claim(BaseModel):
    """A statement that an item helps or harms a health condition."""

    model_config = ConfigDict(frozen=True)

    item: str = Field(description="The item in the post's own words.")
    condition: str = Field(description="The condition in the post's own words.")
    relation: Relation
    item_group: str = Field(description="The name that the item is counted under.")
    condition_group: str = Field(description="The name that the condition is counted under.")


class Verdict(BaseModel):
    """The labels of one text. The heads never contradict each other."""

    model_config = ConfigDict(frozen=True)

    category: Category
    product: Product
    status: Status
    severity: Severity
    relapse: bool = Field(description="The author tells of a slip.")
    confidence: dict[Head, float] = Field(description="The probability of each label given.")
    claims: tuple[Claim, ...] = ()
    passage: str | None = Field(
        default=None,
        description="The part of the text that drove the verdict. Given for a post that is "
        "not green or tells of a slip, and otherwise on request.",
    )
    model_version: str
