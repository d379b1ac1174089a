"""CPU time of the moderators' pages over a million posts and 100,000 alerts, on SQLite.

python benchmarks/review_queue.py [--posts N] [--data-dir DIR]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from fastapi.testclient import TestClient

from smokewatch.settings.root import Settings
from smokewatch.store import access
from smokewatch.work import Context
from smokewatch_services.web.app import create_app

# Written as SQL, since the pipeline would take an hour to classify them. Every tenth post has an
# alert, one alert in ten is live, and every second alert is resolved.
FILL = """
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {posts})
INSERT INTO posts (key, id, revision, source, platform, author, created_at, received_at,
    fingerprint, repost, live, private, category, product, status, severity, relapse, corrected,
    confidence, claims, matched_terms, model_version, text)
SELECT printf('row:%032d', i), i, 0, 'forum', 'plain', printf('%032d', i / 20),
    datetime(1767225600 + i * 30, 'unixepoch'), datetime(1767225600 + i * 30, 'unixepoch'),
    i, 0, i % 100 = 0, 1, 'personal', 'vape', 'quitting', iif(i % 70, 'red', 'crisis'), 0, 0,
    json_object('category', 0.9, 'product', i % 997 / 997.0, 'status', 0.9, 'severity', 0.9),
    '[]', '["vape"]', 'model', printf('%.200c', 'x') FROM n;
INSERT INTO alerts (id, kind, severity, reason, created_at, raised_at, source, post_key, post_id,
    author, live, withdrawn)
SELECT lower(hex(randomblob(16))), 'severity', severity, 'A post needs an urgent look.',
    created_at, received_at, source, key, id, author, live, 0 FROM posts WHERE seq % 10 = 0;
UPDATE alerts SET state = 'resolved', state_by = 'moderator', state_at = raised_at WHERE id < '8'
"""


def measure(folder: Path, posts: int) -> None:
    context = Context(Settings(data_dir=folder))
    empty = not context.store.exists
    with context.store.write() as db:
        for statement in FILL.format(posts=posts).split(";") if empty else ():
            db.exec_driver_sql(statement)
        access.revoke_token(db, "benchmark")
        token = access.add_token(db, "benchmark", "moderator", context.now())
    client = TestClient(
        create_app(context), "http://localhost", headers={"Authorization": f"Bearer {token}"}
    )
    first = client.get("/api/alerts").json()["alerts"][0]["id"]
    for method, path in [
        ("GET", "/review"),
        ("GET", "/review?origin=archive&offset=1000"),
        ("GET", "/review?state=closed"),
        ("GET", f"/review/{first}"),
        ("POST", "/api/alerts/next"),
        ("GET", "/label"),
        ("GET", "/label?pool=sample"),
    ]:
        seconds = []
        for _ in range(7):
            start = time.process_time()
            client.request(method, path).raise_for_status()
            seconds.append(time.process_time() - start)
        print(f"{statistics.median(seconds) * 1000:6.0f} ms  {method} {path}")
    context.store.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--data-dir", type=Path, help="Keep the store here, to measure it again.")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(flags.data_dir or Path(scratch), flags.posts)
