"""Writes the JSON Schema of each public topic: python -m smokewatch.bus.schemas docs/schemas"""

import json
import sys
from pathlib import Path

from smokewatch.bus.wire import adapter
from smokewatch.events import Topic

PUBLIC = (Topic.CLASSIFIED, Topic.ALERTS, Topic.METRICS, Topic.FEEDBACK)


def schemas() -> dict[str, str]:
    """Each file's content, by its name."""
    files = {}
    for topic in PUBLIC:
        # Others write feedback, and may leave out what has a default. We write every field.
        schema = adapter(topic).json_schema(
            mode="validation" if topic == Topic.FEEDBACK else "serialization"
        )
        dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        files[f"{topic}.json"] = json.dumps(dialect | schema, indent=2) + "\n"
    return files


if __name__ == "__main__":
    for name, content in schemas().items():
        Path(sys.argv[1], name).write_text(content, encoding="utf-8", newline="\n")
