"""Counts the terms that online learning must be slow to move: python -m training.common_terms."""

import argparse
from collections import Counter
from pathlib import Path

import smokewatch.learning
from smokewatch.learning.terms import terms_of
from smokewatch.text import fingerprint
from training.corpus import read_set

SETS = ("unlabelled/tobacco", "unlabelled/tweets")
RAREST = 30  # in 100,000 posts
OUT = Path(smokewatch.learning.__file__).with_name("common_terms.tsv")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.common_terms", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    data = parser.parse_args().data
    # Openings only, or the few long posts would outweigh the rest.
    texts = {fingerprint(r["text"]): r["text"][:300] for name in SETS for r in read_set(data, name)}
    counts = Counter(term for text in texts.values() for term in terms_of(text))
    rates = {term: round(count * 100_000 / len(texts)) for term, count in counts.items()}
    lines = [f"{term}\t{rate}\n" for term, rate in sorted(rates.items()) if rate >= RAREST]
    OUT.write_text("".join(lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
