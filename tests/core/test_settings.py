from pathlib import Path

import pytest

from smokewatch.errors import UserError
from smokewatch.settings.root import load_settings


def test_flags_beat_variables_which_beat_the_file(monkeypatch):
    Path("smokewatch.toml").write_text(
        'data_dir = "file"\nthreads = 3\n[history]\nescalation_posts = 5\nescalation_hours = 1\n',
        encoding="utf-8-sig",
    )
    monkeypatch.setenv("SMOKEWATCH_DATA_DIR", "variable")
    monkeypatch.setenv("SMOKEWATCH_HISTORY__ESCALATION_POSTS", "4")
    settings = load_settings(data_dir=Path("flag"), model=None)
    assert (settings.data_dir, settings.threads) == (Path("flag"), 3)
    assert (settings.history.escalation_posts, settings.history.escalation_hours) == (4, 1)
    assert load_settings().data_dir == Path("variable")


def test_a_variable_lists_with_commas(monkeypatch):
    monkeypatch.setenv("SMOKEWATCH_KAFKA__SERVERS", "a:9092, b:9092")
    assert load_settings().kafka.servers == ("a:9092", "b:9092")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[history]\nescalation_post = 2", "history.escalation_post"),
        ("[history]\nescalation_posts = 0", "history.escalation_posts"),
        ('secret_key = "hunter2"', "secret_key"),
        ("[history", "TOML"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(content, cause):
    Path("smokewatch.toml").write_text(content, encoding="utf-8")
    with pytest.raises(UserError, match=cause) as error:
        load_settings()
    assert "hunter2" not in str(error.value)
