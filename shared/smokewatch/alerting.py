"""How a post becomes an alert."""

from smokewatch.events import Alert, AlertKind, ClassifiedPost, digest
from smokewatch.labels import URGENT, Severity

PASSAGE_CHARS = 280

REASONS: dict[Severity, str] = {
    "red": "A post needs an urgent look.",
    "crisis": "Someone may come to harm now.",
}


def alert_id(kind: AlertKind, post_key: str, severity: Severity) -> str:
    # The severity is part of the id so that an edit from red to crisis pages again.
    return digest(kind, post_key, severity)


def post_alert(post: ClassifiedPost, kind: AlertKind, severity: Severity, reason: str) -> Alert:
    return Alert(
        id=alert_id(kind, post.key, severity),
        kind=kind,
        severity=severity,
        reason=reason,
        created_at=post.created_at,
        source=post.source,
        post_key=post.key,
        post_id=post.id,
        author=post.author,
        matched_terms=post.matched_terms,
        passage=post.passage or post.text[:PASSAGE_CHARS],
        live=post.live,
    )


def severity_alert(post: ClassifiedPost) -> Alert | None:
    if post.severity not in URGENT:
        return None
    return post_alert(post, "severity", post.severity, REASONS[post.severity])


def withdrawal(alert_id: str, kind: AlertKind) -> Alert:
    """The notice that an alert no longer holds. Its post may be gone, so it names none."""
    return Alert(id=alert_id, kind=kind, reason="The alert no longer applies.", withdrawn=True)
