"""A Quix Streams monitor: a word set, the encoder in fp32, and authors' history in Redis.

python quix_app.py BROKER REDIS_URL PREFIX GROUP MODEL TERMS.json
"""

import json
import re
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from common import MOST_TOKENS, Heads, clean, session_of
from quixstreams import Application
from redis import Redis
from tokenizers import Tokenizer

type Post = dict[str, Any]
WORD = re.compile(r"\w+")
DAY = 86_400

broker, redis_url, prefix, group, model, term_file = sys.argv[1:]
terms = frozenset(json.loads(Path(term_file).read_bytes()))
tokenizer = Tokenizer.from_file(f"{model}/tokenizer.json").compile()
session, heads = session_of(Path(model, "model.onnx")), Heads(Path(model))
redis = Redis.from_url(redis_url)


def matches(post: Post) -> bool:
    return not terms.isdisjoint(WORD.findall(post["text"].lower()))


def classify(post: Post) -> Post:
    tokens = tokenizer.encode(clean(post["text"]), truncation=None).ids[:MOST_TOKENS]
    _, logits = session.run(None, {"tokens": np.array([tokens], np.int64)})
    return post | heads.labels(logits[0])


def alerts_of(post: Post) -> list[Post]:
    key, at = prefix + post["author"], datetime.fromisoformat(post["created_at"]).timestamp()
    history = json.loads(redis.get(key) or '{"status": "unknown", "amber": []}')
    kinds = ["severity"] if post["severity"] in ("red", "crisis") else []
    if post["severity"] == "amber":
        history["amber"] = [time for time in history["amber"] if at - time <= 3 * DAY] + [at]
        if len(history["amber"]) == 3:
            kinds.append("escalation")
            history["amber"] = []
    resumed = post["status"] == "current" and history["status"] in ("former", "quitting")
    if resumed or post["relapse"] == "yes":
        kinds.append("relapse")
    if post["status"] != "unknown":
        history["status"] = post["status"]
    redis.set(key, json.dumps(history), ex=7 * DAY)
    return [{"kind": kind, "post_id": post["id"], "severity": post["severity"]} for kind in kinds]


app = Application(
    broker,
    consumer_group=group,
    auto_offset_reset="earliest",
    commit_interval=1,
    auto_create_topics=False,
    producer_extra_config={"compression.type": "zstd"},
    loglevel="WARNING",
)
classified = app.dataframe(app.topic(f"{prefix}posts.input")).filter(matches).apply(classify)
classified = classified.to_topic(app.topic(f"{prefix}posts.classified"))
classified.apply(alerts_of, expand=True).to_topic(app.topic(f"{prefix}alerts"))
app.run()
