"""Everything that travels between stages. docs/topics.md says which events are public."""

from collections.abc import Iterable
from datetime import date
from enum import StrEnum
from hashlib import blake2b
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter

from smokewatch.labels import Category, Head, Product, Severity, Status
from smokewatch.records import Platform
from smokewatch.verdict import Verdict

AlertKind = Literal["severity", "escalation", "relapse", "spike", "source_down"]


class Topic(StrEnum):
    INPUT = "posts.input"
    SEEN = "posts.seen"
    RAW = "posts.raw"
    MATCHED = "posts.matched"
    CLASSIFIED = "posts.classified"
    RECORDED = "posts.recorded"
    ALERTS = "alerts"
    METRICS = "metrics"
    FEEDBACK = "feedback"
    DEAD_LETTERS = "dead-letters"


def digest(*parts: str) -> str:
    """A deterministic id, so that work done twice names the same thing."""
    return blake2b("\0".join(parts).encode(), digest_size=16).hexdigest()


class Versioned(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    version: Literal[1] = Field(default=1, description="Rises only if a field changes or goes.")

    def partition_key(self) -> str:
        """Events that share this are delivered in order."""
        raise NotImplementedError


class PostFields(Versioned):
    key: str = Field(description="The same for every copy and revision of a post.")
    id: str = Field(description="The id that the platform or the file gave.")
    revision: int = Field(default=0, ge=0, description="The highest revision wins.")
    source: str
    platform: Platform
    text: str
    author: str | None = Field(default=None, description="A keyed pseudonym.")
    author_tag: str | None = Field(
        default=None, description="Where no author is kept: 16 bits that change every day."
    )
    created_at: AwareDatetime | None = None
    received_at: AwareDatetime
    url: str | None = None
    repost: bool = False
    live: bool = Field(default=False, description="Only live posts page anybody.")
    private: bool = Field(default=False, description="Only moderators may read it.")
    matched_terms: tuple[str, ...] = ()
    lexicon_version: str | None = None

    def partition_key(self) -> str:
        return self.key


class Post(PostFields):
    """A post on its way to the classifier."""

    type: Literal["post"] = "post"
    unfiltered: bool = Field(default=False, description="Classify it even if no term matches.")


class ClassifiedPost(PostFields, Verdict):
    """A post with its verdict."""

    type: Literal["classified"] = "classified"


class Deletion(Versioned):
    """A post, or all that an author wrote up to `at`, must be removed and stay removed."""

    type: Literal["deletion"] = "deletion"
    scope: Literal["post", "author"]
    target: str = Field(description="A post's key or an author's pseudonym.")
    at: AwareDatetime
    revision: int | None = Field(
        default=None,
        description="Set when an edit no longer matches the filter: later revisions may return.",
    )
    live: bool = Field(
        default=False, description="From a stream, where most deletions name posts never stored."
    )

    def partition_key(self) -> str:
        return self.target


class Evidence(BaseModel):
    """What the history rules need to know of one post."""

    model_config = ConfigDict(frozen=True)

    key: str
    at: AwareDatetime | None
    status: Status = "unknown"
    confidence: float = 1.0
    product: Product = "unspecified"
    amber: bool = False
    relapse: bool = False


class AuthorChanged(Versioned):
    """An author's stored posts went from one edition to another."""

    type: Literal["author_changed"] = "author_changed"
    author: str
    before: str | None
    after: str
    added: tuple[Evidence, ...] | None = Field(
        description="The new posts, or null if some were edited or removed."
    )
    live: bool = False

    def partition_key(self) -> str:
        return self.author


class Alert(Versioned):
    """Something that a person should look at. A repeat of an id replaces the earlier record."""

    type: Literal["alert"] = "alert"
    id: str
    kind: AlertKind
    severity: Severity | None = None
    reason: str = Field(description="Why it was raised. Holds no post text and no author.")
    created_at: AwareDatetime | None = Field(
        default=None, description="When it happened, by the post's own time if there is a post."
    )
    source: str | None = None
    series: str | None = Field(default=None, description="What spiked, as in `product:hookah`.")
    post_key: str | None = None
    post_id: str | None = None
    author: str | None = None
    matched_terms: tuple[str, ...] = ()
    passage: str | None = None
    live: bool = Field(default=False, description="Only live alerts page anybody.")
    withdrawn: bool = Field(default=False, description="It no longer follows; drop any copy.")

    def partition_key(self) -> str:
        return self.id


class Count(Versioned):
    """The absolute count for one day, source and label pair. A later record replaces it."""

    type: Literal["count"] = "count"
    day: date | None
    source: str
    category: Category
    product: Product
    posts: int
    distinct: int = Field(description="Reposts and copies counted once.")
    seen: int | None = Field(description="All posts read that day, if the source has a total.")

    def partition_key(self) -> str:
        return f"count/{self.day}/{self.source}/{self.category}/{self.product}"


class Signal(Versioned):
    """A day on which a series ran well above what was expected. A later record replaces it."""

    type: Literal["signal"] = "signal"
    day: date
    series: str
    observed: int
    expected: float
    examples: tuple[str, ...] = Field(default=(), description="Keys of posts behind it.")
    withdrawn: bool = False

    def partition_key(self) -> str:
        return f"signal/{self.day}/{self.series}"


class Correction(Versioned):
    """A person's labels for a text, or for a stored post."""

    type: Literal["correction"] = "correction"
    text: str | None = None
    id: str | None = Field(default=None, description="A stored post's key or id.")
    labels: dict[Head, str] = Field(min_length=1)
    by: str | None = None

    def partition_key(self) -> str:
        return self.id or digest(self.text or "")


class DeadLetter(Versioned):
    """A message that a stage could not handle."""

    type: Literal["dead_letter"] = "dead_letter"
    stage: str
    topic: Topic
    reason: str
    payload: str
    at: AwareDatetime

    def partition_key(self) -> str:
        return digest(self.payload)


type Event = (
    Post
    | ClassifiedPost
    | Deletion
    | AuthorChanged
    | Alert
    | Count
    | Signal
    | Correction
    | DeadLetter
)
type Message = tuple[Topic, Event]

EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


def addressed(topic: Topic, events: Iterable[Event]) -> list[Message]:
    return [(topic, event) for event in events]
