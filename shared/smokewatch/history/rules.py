"""The history rules: a pure fold over an author's posts, in order of their own times."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from smokewatch.events import AlertKind, Evidence
from smokewatch.labels import Product, Status
from smokewatch.settings.history import HistorySettings

# What earlier evidence is worth after each newer piece, apart from the time between them. Above
# a half, one stray verdict cannot overturn a long record; below 0.7, two in a row do.
CARRIED_OVER = 0.6
NO_PRODUCT_NAMED: frozenset[Product] = frozenset({"unspecified", "cessation_aid", "none"})
UNDATED = datetime.min.replace(tzinfo=UTC)


class History(BaseModel):
    """All that the rules carry from one post to the next."""

    edition: str | None = None
    posts: int = 0
    last_post: tuple[datetime, str] | None = None
    weights: dict[Status, float] = {}
    weighed_at: datetime | None = None
    recent_amber: list[datetime] = []
    stopped: set[Product] = set()
    relapsed_at: datetime | None = None

    @property
    def status(self) -> Status:
        return max(self.weights, key=lambda status: self.weights[status], default="unknown")

    @property
    def last_post_at(self) -> datetime | None:
        return self.last_post[0] if self.last_post and self.last_post[0] != UNDATED else None


@dataclass
class Findings:
    alerts: list[tuple[Evidence, AlertKind, str]] = field(default_factory=list)
    moves: list[tuple[Evidence, Status, Status]] = field(default_factory=list)


def position(post: Evidence) -> tuple[datetime, str]:
    """The order of the fold. Undated posts come first, and count as the oldest evidence."""
    return post.at or UNDATED, post.key


def advance(history: History, posts: Iterable[Evidence], settings: HistorySettings) -> Findings:
    """Fold posts, given in order and later than all before, into the history."""
    findings = Findings()
    for post in posts:
        history.posts += 1
        history.last_post = position(post)
        before = history.status
        if reason := _escalation(history, post, settings):
            findings.alerts.append((post, "escalation", reason))
        if reason := _relapse(history, post, settings):
            findings.alerts.append((post, "relapse", reason))
        _weigh(history, post, settings)
        if post.at and before not in ("unknown", history.status):
            findings.moves.append((post, before, history.status))
    return findings


def _weigh(history: History, post: Evidence, settings: HistorySettings) -> None:
    if post.status == "unknown":
        return
    kept = CARRIED_OVER if post.at else 1.0  # undated posts have no order among themselves
    if post.at and history.weighed_at:
        days = (post.at - history.weighed_at) / timedelta(days=1)
        kept *= 0.5 ** (days / settings.status_half_life_days)
    elif post.at and (total := sum(history.weights.values())) > 1:
        kept /= total  # however many they are, undated posts are worth one dated post
    weights = {status: weight * kept for status, weight in history.weights.items()}
    weights[post.status] = weights.get(post.status, 0) + post.confidence
    history.weights, history.weighed_at = weights, post.at


def _escalation(history: History, post: Evidence, settings: HistorySettings) -> str | None:
    if not (post.amber and post.at):
        return None
    window = timedelta(hours=settings.escalation_hours)
    history.recent_amber = [at for at in history.recent_amber if post.at - at <= window] + [post.at]
    if len(history.recent_amber) < settings.escalation_posts:
        return None
    history.recent_amber = []  # each amber post counts towards one escalation
    return (
        f"{settings.escalation_posts} amber posts by one author "
        f"within {settings.escalation_hours:g} hours."
    )


def _relapse(history: History, post: Evidence, settings: HistorySettings) -> str | None:
    product = "unspecified" if post.product in NO_PRODUCT_NAMED else post.product
    resumed = {
        stopped for stopped in history.stopped if "unspecified" in (stopped, product)
    } | history.stopped & {product}
    sure = post.at is not None and post.confidence >= settings.relapse_confidence

    if post.relapse:
        reason = "The author tells of a slip."
    elif sure and post.status == "current" and resumed and post.product != "cessation_aid":
        reason = "The author had stopped, and is using the same kind of product again."
    else:
        if sure and post.status in settings.relapse_from:
            history.stopped.add(product)
        return None

    if post.at is None:
        return reason
    history.stopped -= resumed
    history.weights.pop("former", None)
    quiet = timedelta(hours=settings.relapse_quiet_hours)
    if history.relapsed_at and post.at - history.relapsed_at < quiet:
        return None
    history.relapsed_at = post.at
    return reason
