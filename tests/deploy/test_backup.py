"""The backup, restore and upgrade steps of docs/operators.md."""

import shutil
import subprocess

from smokewatch.settings.root import load_settings
from smokewatch.store import migrations
from smokewatch.store.database import Store
from smokewatch.store.posts import record
from tests.support import SECRET_KEY, START, classified, export, smokewatch, write_posts

POSTS = [
    {"id": "1", "author": "a", "created_at": "2026-03-02", "text": "I quit smoking six years ago"},
    {"id": "2", "author": "b", "created_at": "2026-03-03", "text": "my vape died again"},
    {"id": "3", "author": "c", "text": "one last cigarette, I am ending my life tonight"},
]


def everything(data):
    return [export(what, data) for what in ("posts", "alerts", "authors", "counts")]


def fill(tmp_path):
    file = write_posts(tmp_path / "posts.jsonl", POSTS)
    smokewatch("run", file, "--data-dir", "data")
    smokewatch("forget", "--author", "b", "--data-dir", "data")
    before = everything("data")
    assert all(before)
    return file, before


def test_a_copy_of_the_data_folder_is_a_whole_backup(tmp_path):
    file, before = fill(tmp_path)
    shutil.copytree("data", "restored")
    smokewatch("run", file, "--data-dir", "restored")
    assert everything("restored") == before


def test_postgresql_comes_back_from_a_dump(postgres, tmp_path, monkeypatch):
    original, restored = postgres.new_database(), postgres.new_database()
    monkeypatch.setenv("SMOKEWATCH_SECRET_KEY", SECRET_KEY)
    monkeypatch.setenv("SMOKEWATCH_DATABASE_URL", original)
    assert "smokewatch migrate" in smokewatch("export", "posts", status=1).stderr
    smokewatch("migrate")
    file, before = fill(tmp_path)

    subprocess.run([postgres.bin / "pg_dump", "-Fc", "-f", "backup", original], check=True)
    subprocess.run(
        [postgres.bin / "pg_restore", "--no-owner", "-d", restored, "backup"], check=True
    )
    monkeypatch.setenv("SMOKEWATCH_DATABASE_URL", restored)
    smokewatch("migrate")
    smokewatch("run", file)
    assert everything("data") == before


def test_an_older_store_is_upgraded_with_its_posts(postgres, monkeypatch):
    monkeypatch.setenv("SMOKEWATCH_SECRET_KEY", SECRET_KEY)
    monkeypatch.setenv("SMOKEWATCH_DATABASE_URL", postgres.new_database())
    with Store(load_settings()).engine.begin() as db:
        migrations.upgrade(db, "0001")
        record(db, [classified(1), classified(2)], START)
    assert "smokewatch migrate" in smokewatch("export", "posts", status=1).stderr
    smokewatch("migrate")
    assert [count["posts"] for count in export("counts", "data")] == [2]
