"""Keeps the stored statuses and alerts equal to what the rules give for the stored posts."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import TYPE_CHECKING, cast

from sqlalchemy import Connection, select

from smokewatch.alerting import post_alert
from smokewatch.events import AuthorChanged, Evidence, digest
from smokewatch.history.evidence import Labelled, evidence_of
from smokewatch.history.rules import Findings, History, advance, position
from smokewatch.settings.root import Settings
from smokewatch.store import posts as stored_posts
from smokewatch.store.alerts import raise_alerts, withdraw
from smokewatch.store.database import Store
from smokewatch.store.schema import alerts, authors, facts, moves, posts
from smokewatch.store.sql import CHUNK, chunks, upsert

if TYPE_CHECKING:
    from smokewatch.history.cache import HistoryCache

EVIDENCE = select(
    *posts.c["author", "key", "created_at", "repost", "matched_terms", "confidence"],
    *posts.c["product", "status", "severity", "relapse"],
).order_by(posts.c.author, posts.c.created_at.nulls_first(), posts.c.key)


class HistoryKeeper:
    """A cached history is trusted only if it leads, edition by edition, to the stored one.

    Anything else (a miss, a late post, an edit, a deletion, a lost event) is recomputed from SQL.
    Alerts go to the outbox in the same transaction, before the cache is written.
    """

    def __init__(self, settings: Settings, store: Store, now: Callable[[], datetime]) -> None:
        self._rules = settings.history
        self._rules_tag = digest(self._rules.model_dump_json())[:8]
        self._rules_noted = False
        self._store = store
        self._now = now
        self.cache: HistoryCache | None = None
        if settings.redis.url:
            from smokewatch.history import cache

            self.cache = cache.HistoryCache(
                settings.redis.url.get_secret_value(), timedelta(days=settings.redis.expiry_days)
            )

    def follow(self, changes: Sequence[AuthorChanged]) -> None:
        by_author: dict[str, list[AuthorChanged]] = {}
        for change in changes:
            by_author.setdefault(change.author, []).append(change)
        for names in chunks(by_author):
            self._update({name: by_author[name] for name in names})

    def catch_up(self, grace: timedelta = timedelta()) -> None:
        """Bring up to date every author who has been waiting longer than `grace`."""
        if not self._rules_noted:
            self._note_rules()
        waiting = authors.c.stale_since <= self._now() - grace
        while True:
            with self._store.read() as db:
                names = db.scalars(select(authors.c.author).where(waiting).limit(CHUNK)).all()
            if not names:
                return
            self._update({name: [] for name in names})

    def _note_rules(self) -> None:
        """Under other thresholds than the store last saw, every author is worked out again."""
        with self._store.write() as db:
            if db.scalar(select(facts.c.value).where(facts.c.name == "rules")) != self._rules_tag:
                settled = authors.c.stale_since.is_(None)
                db.execute(authors.update().where(settled).values(stale_since=self._now()))
                upsert(db, facts, [{"name": "rules", "value": self._rules_tag}])
        self._rules_noted = True

    def _update(self, changes: dict[str, list[AuthorChanged]]) -> None:
        cached = self.cache.load(list(changes)) if self.cache else {}
        with self._store.write() as db:
            query = select(authors).where(authors.c.author.in_(changes))
            rows = {row.author: row for row in db.execute(query)}
            found: dict[str, tuple[History, Findings]] = {}
            misses = []
            for author, row in rows.items():
                history = cached.get(author) or History()
                if not row.stale_since and history.edition == self._tag(row.edition):
                    continue
                findings = self._extend(history, changes[author])
                if findings and history.edition == self._tag(row.edition):
                    found[author] = history, findings
                else:
                    misses.append(author)
            found |= self._recompute(db, misses)
            for author, (history, _) in found.items():
                history.edition = self._tag(rows[author].edition)
            self._save(db, found, recomputed=misses)
            self._drop(db, [author for author in misses if author not in found])
        if self.cache and found:
            self.cache.save({author: history for author, (history, _) in found.items()})

    def _tag(self, edition: str | None) -> str | None:
        """A history worked out under other thresholds is a miss."""
        return edition and f"{self._rules_tag}:{edition}"

    def _extend(self, history: History, changes: Sequence[AuthorChanged]) -> Findings | None:
        added: list[Evidence] = []
        for change in changes:
            if change.added is None or self._tag(change.before) != history.edition:
                return None
            history.edition = self._tag(change.after)
            added += change.added
        added.sort(key=position)
        if not added or (history.last_post and position(added[0]) <= history.last_post):
            return None
        return advance(history, added, self._rules)

    def _recompute(self, db: Connection, names: list[str]) -> dict[str, tuple[History, Findings]]:
        found = {}
        query = EVIDENCE.where(posts.c.author.in_(names)).execution_options(yield_per=CHUNK)
        for author, rows in groupby(db.execute(query) if names else (), lambda row: row.author):
            history = History()
            evidence = (evidence_of(cast(Labelled, row)) for row in rows)
            found[author] = history, advance(history, evidence, self._rules)
        return found

    def _save(
        self, db: Connection, found: dict[str, tuple[History, Findings]], recomputed: list[str]
    ) -> None:
        due = [alert for _, findings in found.values() for alert in findings.alerts]
        causes = stored_posts.load(db, (post.key for post, _, _ in due))
        raised = [post_alert(causes[post.key], kind, "amber", why) for post, kind, why in due]
        ours = alerts.c.author.in_(recomputed) & alerts.c.kind.in_(["escalation", "relapse"])
        withdraw(db, ours, keep=(alert.id for alert in raised))
        raise_alerts(db, raised, self._now())

        db.execute(moves.delete().where(moves.c.author.in_(recomputed)))
        moved = [
            {
                "post_key": post.key,
                "author": author,
                "day": post.at and post.at.astimezone(UTC).date(),
                "before": before,
                "after": after,
            }
            for author, (_, findings) in found.items()
            for post, before, after in findings.moves
        ]
        upsert(db, moves, moved)
        statuses = [
            {
                "author": author,
                "status": history.status,
                "posts": history.posts,
                "last_post_at": history.last_post_at,
                "stale_since": None,
                "edition": "",  # never written: these rows exist
            }
            for author, (history, _) in found.items()
        ]
        upsert(db, authors, statuses, update=["status", "posts", "last_post_at", "stale_since"])

    def _drop(self, db: Connection, names: list[str]) -> None:
        """Remove authors who have no posts left: from the cache first, lest a crash strand it."""
        if names:
            if self.cache:
                self.cache.drop(names)
            db.execute(authors.delete().where(authors.c.author.in_(names)))
