"""Measures what the filter passes and drops, its speed, and the recall of claim candidates."""

import argparse
import re
import time
from pathlib import Path

from smokewatch.claims import find_pairs
from smokewatch.labels import ABOUT_TOBACCO
from smokewatch.lexicon import load_lexicon
from training.corpus import CHECKS, read_jsonl, read_set


def share_a_word(one: str, other: str) -> bool:
    return not set(re.findall(r"\w+", one.lower())).isdisjoint(re.findall(r"\w+", other.lower()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    lexicon = load_lexicon()

    for name in ("human/smokeng", "model/posts"):
        texts = [row["text"] for row in read_set(data, name) if row["category"] in ABOUT_TOBACCO]
        passed = len(lexicon.match_many(texts))
        print(f"{name}: {passed} of {len(texts)} tobacco posts pass ({passed / len(texts):.1%})")

    checks = [row for row in read_jsonl(CHECKS) if "crisis" in row["expect"].get("severity", ())]
    passed = len(lexicon.match_many([row["text"] for row in checks]))
    print(f"Model-written urgent posts: {passed} of {len(checks)} pass")

    for name in ("unlabelled/bluesky", "unlabelled/tweets"):
        texts = [row["text"] for row in read_set(data, name)]
        seconds = []
        for _ in range(7):
            start = time.process_time()
            passed = len(lexicon.match_many(texts))
            seconds.append(time.process_time() - start)
        print(
            f"{name}: {passed} of {len(texts)} pass ({1000 * passed / len(texts):.1f} in 1,000), "
            f"{len(texts) / min(seconds):,.0f} posts a CPU-second"
        )

    rows = read_set(data, "model/claims")
    for name, folds in (("folds 1-4", {1, 2, 3, 4}), ("fold 0", {0})):
        found = [
            any(
                share_a_word(item.text, claim["item"])
                and share_a_word(condition.text, claim["condition"])
                for item, condition in find_pairs(row["text"])
            )
            for row in rows
            if row["fold"] in folds
            for claim in row["claims"]
        ]
        print(f"model/claims, {name}: {sum(found)} of {len(found)} claims are among the candidates")


if __name__ == "__main__":
    main()
