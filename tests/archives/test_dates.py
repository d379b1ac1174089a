from datetime import UTC, datetime

import pytest

from smokewatch.errors import UserError
from smokewatch.platforms.times import read_time
from tests.archives.support import UNIX, WHEN, batches, lines, read, save


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-15 10:30", "2024-03-15T16:00:00+05:30", "2024-03-15 11:30:00 +0100"),
        *("2024-03-15 10:30:00 UTC", "2024/03/15 10:30", "15/03/2024 10:30", "3/15/24 10:30 AM"),
        *("15.03.2024 10:30:00", "15 Mar 2024 10:30", "March 15, 2024 at 6:30 AM EDT"),
        *("Fri Mar 15 10:30:00 +0000 2024", "Fri, 15 Mar 2024 05:30:00 -0500", "20240315103000"),
        "Fri Mar 15 2024 11:30:00 GMT+0100 (Central European Standard Time)",
        *(UNIX, str(UNIX), f"{UNIX}.0", UNIX * 1000, UNIX * 10**9, 45366.4375, "45366,4375"),
    ],
)
def test_spellings_of_one_time(written):
    assert read_time(written) == WHEN


@pytest.mark.parametrize(
    "written",
    ["", "NaT", "soon", "10:30", "March 2024", "15 March", "2024-02-30", "2024-03-15 10:30 XYZ", 0],
)
def test_a_date_is_never_made_up(written):
    assert read_time(written) is None


def test_the_end_of_a_day_is_the_start_of_the_next():
    assert read_time("2024-03-15T24:00:00Z") == datetime(2024, 3, 16, tzinfo=UTC)


def days(path, **options):
    return [
        post.created_at and post.created_at.date().isoformat()
        for post in read(path, **options).records
    ]


def table(*dates):
    return "text,date\n" + "".join(f"post,{date}\n" for date in dates)


@pytest.mark.parametrize(
    ("last", "first"), [("25/12/2024", "2024-04-03"), ("12/25/2024", "2024-03-04")]
)
def test_the_last_row_settles_the_first(tmp_path, last, first):
    dates = ["2024-01-02"] * 2500 + ["03/04/2024"] * 2500 + [last]
    expected = ["2024-01-02"] * 2500 + [first] * 2500 + ["2024-12-25"]
    assert days(save(tmp_path, table(*dates))) == expected
    assert days(save(tmp_path, lines({"text": "a", "date": date} for date in dates))) == expected


def test_an_unsettled_column_names_the_flags(tmp_path):
    path = save(tmp_path, table("03/04/2024", "05/05/2024"))
    with pytest.raises(UserError, match="--day-first or --month-first"):
        batches(path)
    assert days(path, day_first=True) == ["2024-04-03", "2024-05-05"]
    assert days(path, day_first=False) == ["2024-03-04", "2024-05-05"]


def test_a_column_of_both_orders_names_the_lines(tmp_path):
    with pytest.raises(UserError, match=r"line 4 has the day first.*line 3 has the month first"):
        batches(save(tmp_path, table("03/04/2024", "04/13/2024", "13/04/2024")))


def test_day_first_leaves_year_first_dates_alone(tmp_path):
    assert days(save(tmp_path, table("2024/03/04")), day_first=True) == ["2024-03-04"]


def test_a_post_with_an_unreadable_date_is_kept_undated(tmp_path):
    batch = read(save(tmp_path, table("whenever")))
    assert (batch.records[0].created_at, batch.seen) == (None, {None: 1})


def test_date_and_time_in_two_columns(tmp_path):
    (post,) = read(save(tmp_path, "Date,Time,Text\n2024-03-15,9:05 PM,a\n")).records
    assert post.created_at == datetime(2024, 3, 15, 21, 5, tzinfo=UTC)
