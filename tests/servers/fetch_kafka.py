"""Fetches Apache Kafka for the tests. Needs Java 25 and Maven 3.10.

python tests/servers/fetch_kafka.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

VERSION = "4.4.0"
SLF4J = "2.0.20"  # the API too: the one that Kafka brings would not find this logger
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "smokewatch"
JARS = CACHE / f"kafka-{VERSION}"

PROJECT = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>smokewatch</groupId><artifactId>broker</artifactId><version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-api</artifactId><version>{SLF4J}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>{SLF4J}</version>
    </dependency>
  </dependencies>
</project>
"""
COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies"


def fetch():
    maven = shutil.which("mvn") or sys.exit("Maven is not installed. This needs version 3.10.")
    CACHE.mkdir(parents=True, exist_ok=True)
    # Moved into place when whole, so that a broken download is not taken for a broker.
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        Path(folder, "pom.xml").write_text(PROJECT, encoding="utf-8")
        command = [maven, "--batch-mode", "--quiet", COPY, "-DoutputDirectory=jars"]
        subprocess.run(command, cwd=folder, check=True)
        Path(folder, "jars").rename(JARS)


if __name__ == "__main__":
    if not JARS.exists():
        fetch()
    print(f"Apache Kafka {VERSION} is in {JARS}")
