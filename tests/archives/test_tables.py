import csv
import io
from datetime import timedelta, timezone

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smokewatch.archives import content, read_rows
from smokewatch.errors import UserError
from smokewatch.platforms import plain, reddit, x
from smokewatch.records import Reject
from tests.archives.support import ISO, TWEET_ID, UNIX, WHEN, comment, outline, read, save, tweet

HEADER = ["id", "author", "created_at", "text"]
ROWS = [["1", "ann", ISO, 'I can’t quit; "café",\nagain'], ["2", "bob", ISO, "£5 a pack"]]
POSTS = [plain.parse(dict(zip(HEADER, row, strict=True)))[0] for row in ROWS]


def written(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


AS_SAVED = {
    "clean": written(),
    "semicolons": written(delimiter=";"),
    "tabs": written(delimiter="\t"),
    "sep line": "sep=;\n" + written(delimiter=";"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "windows": written().replace("\n", "\r\n"),
    "old mac": written().replace("\n", "\r"),
    "no last line end": written().rstrip(),
    "title": "Tweets\nExported on,Monday\n\n" + written(),
    "empty rows": written([HEADER, [], ROWS[0], [" "], ["", "", "", ""], ROWS[1], []]),
    "header spelling": written([["ID ", "Screen Name", "PublishDate", " TWEET"], *ROWS]),
    "trailing separator": written([[*row, ""] for row in (HEADER, *ROWS)]),
    "joined files": written([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "decomposed": written().replace("é", "e\u0301"),
    **{
        name: written().encode(name)
        for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
    },
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_file_as_people_save_it(tmp_path, name):
    assert read(save(tmp_path, AS_SAVED[name])).records == POSTS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("text", ["can’t", "café", "£5", "€", "Grüße", "à la", "wait…", "½ a pack"])
def test_the_shortest_files_decode(tmp_path, encoding, text):
    assert outline(save(tmp_path, f"text\n{text}".encode(encoding))) == [text]


@pytest.mark.parametrize("start", range(3))
def test_a_character_cut_by_a_block_is_no_sign_of_another_encoding(tmp_path, monkeypatch, start):
    monkeypatch.setattr(content, "BLOCK_BYTES", 4096)
    texts = ["a" * (4087 + start), "’", "語" * 2000]
    assert outline(save(tmp_path, "\n".join(["text", *texts]))) == texts


def test_the_first_accent_may_come_late(tmp_path):
    text = "text\n" + f"{'a' * 1000}\n" * 3000 + "café\n"
    assert outline(save(tmp_path, text.encode("cp1252")))[-1] == "café"


def test_one_damaged_line_does_not_garble_the_rest(tmp_path):
    path = save(tmp_path, b"text\nbad \xff\n" + "café\ncan’t\n".encode())
    with pytest.raises(UserError, match="--encoding utf-8"):
        read(path)
    assert outline(path, encoding="utf-8") == [2, "café", "can’t"]


def test_damage_far_into_a_file_spoils_only_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "BLOCK_BYTES", 4096)
    path = save(tmp_path, f"text\ncafé\n{'a' * 9000}\n".encode() + b"bad \xff\ncan\xe2\x80\x99t\n")
    assert outline(path) == ["café", "a" * 9000, 4, "can’t"]
    assert "--encoding" in read(path).records[2].reason


def test_a_named_encoding(tmp_path):
    path = save(tmp_path, "text\nбросил курить\n".encode("cp1251"))
    assert outline(path, encoding="cp1251") == ["бросил курить"]
    with pytest.raises(UserError, match="--encoding"):
        read(path, encoding="klingon")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ('id,text\n1,"open\n2,b\n3,"c, d"\n', [2, "b", "c, d"]),
        ('id,text\n1,"a\nb"\n2,"cut', ["a\nb", 4]),
        ("id,text\n1,a, b\n2\n3,c\n", [2, 3, "c"]),
        ('id\ttext\n1\t"Quit" he said\n2\t"5 days\n3\tc\n', ['"Quit" he said', '"5 days', "c"]),
        ('text\nyes, really; no\n"a, b"\n', ["yes, really; no", "a, b"]),
        ("title,selftext\nT,body\nLink,\nGone,[removed]\n", ["T\n\nbody", "Link", "Gone"]),
        ("text,full_text\ncut…,whole\nshort,NA\n", ["whole", "short"]),
        ("id,text\n", []),
        ("", []),
    ],
)
def test_odd_rows_stop_nothing(tmp_path, table, expected):
    assert outline(save(tmp_path, table)) == expected


def test_an_empty_text_is_no_blank_line(tmp_path):
    path = save(tmp_path, "id,text\n1,\n\n2,b\n")
    assert read(path).skipped == {"empty": 1}
    assert outline(path, keep_skipped=True) == ["", "b"]


def test_named_columns(tmp_path):
    path = save(tmp_path, f"Nr;Wer;Wann;Was gesagt\n1;ann;{ISO};hallo\n")
    with pytest.raises(UserError, match=r"^posts: .*--text-column"):
        read(path)
    named = {"text_column": "was gesagt", "id_column": "nr", "time_column": "Wann"}
    (post,) = read(path, **named, author_column="Wer").records
    assert (post.id, post.author, post.created_at, post.text) == ("1", "ann", WHEN, "hallo")
    with pytest.raises(UserError, match=r'"Who".*--author-column'):
        read(path, **named, author_column="Who")


@pytest.mark.parametrize(
    "table",
    [
        f"id,conversation_id,author_id,author.username,created_at,text\n{TWEET_ID},1,77,a,{ISO},a\\n&amp;",
        f'id,thread_id,author_id,body,is_retweet,unix_timestamp\n{TWEET_ID},1,77,"a\n&",no,{UNIX}',
        f'id,time,created_at,from_user_name,from_user_id,text\n{TWEET_ID},{UNIX},2024-03-15,a,77,"a\n&"',
        f'Tweet ID,User ID,Date,Tweet\n{TWEET_ID},77,{ISO},"a\n&"',
        f'id,author,date,text,url\n1.76858E+18,77,{ISO},"a\n&",https://x.com/a/status/{TWEET_ID}',
    ],
)
def test_a_tweet_is_the_same_in_every_export(tmp_path, table):
    assert read(save(tmp_path, table)).records == x.parse(tweet("a\n&amp;", lang=None))


def test_a_reddit_table_gets_reddits_keys(tmp_path):
    post, gone = read(save(tmp_path, "id,subreddit,body\nk1a,quit,a\nk1b,quit,[removed]")).records
    assert (gone.scope, gone.target) == ("post", "reddit:t1_k1b")
    assert (post.platform, post.key) == ("reddit", reddit.parse(comment())[0].key)


@pytest.mark.parametrize("id", ["1.05E+18", "1,05E+18", "1050118621198920000", "7"])
@pytest.mark.parametrize("marker", ["retweet_count", "notes"])
def test_rounded_ids_and_row_numbers_merge_nothing(tmp_path, id, marker):
    first, second = read(save(tmp_path, f"id;{marker};text\n{id};0;a\n{id};0;b\n")).records
    assert first.key != second.key
    assert first.platform == ("x" if marker == "retweet_count" else "plain")


def test_a_real_id_may_end_in_zeros(tmp_path):
    ids = [1050118621198920000 + n for n in range(40)]
    posts = read(
        save(tmp_path, written([["tweet_id", "text"], *([id, "a"] for id in ids)]))
    ).records
    assert [post.key for post in posts] == [f"x:{id}" for id in ids]


def test_a_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Read me first"])
    book.create_sheet("empty")
    for number, row in enumerate(ROWS, 1):
        sheet = book.create_sheet(f"part {number}")
        sheet["B2"] = "Tweets"
        for cells in (
            [None, *HEADER],
            [],
            [None, number, row[1], WHEN.replace(tzinfo=None), row[3]],
        ):
            sheet.append(cells)
    book.save(path)
    assert read(path).records == POSTS
    assert [line for line, _ in read_rows(str(path))] == [5, 5]
    with pytest.raises(UserError, match="damaged"):
        read(save(tmp_path, path.read_bytes()[:-200]))


def test_parquet(tmp_path):
    zoned = pa.array(
        [WHEN.astimezone(timezone(timedelta(hours=2)))] * 2, pa.timestamp("ns", "+02:00")
    )
    columns = {"id": [1, 2], "user": [{"name": "ann"}, {"name": "bob"}], "created_at": zoned}
    path = tmp_path / "posts.parquet"
    pq.write_table(pa.table(columns | {"text": [row[3] for row in ROWS], "more": [[1], []]}), path)
    assert read(path).records == POSTS
    with pytest.raises(UserError, match="damaged"):
        read(save(tmp_path, path.read_bytes()[:-20]))


def test_rows_of_labels(tmp_path):
    table = save(tmp_path, "Labels\nPost ID;Tweet;Category \n7.0;;news\n;a b; advert\n1;2;3;4\n")
    first, second, bad = read_rows(str(table))
    assert (first[0], first[1]["id"], "text" in first[1]) == (3, "7", False)
    assert (second[1]["text"], second[1]["category"], "id" in second[1]) == (
        "a b",
        "advert",
        False,
    )
    assert (type(bad), bad.line) == (Reject, 5)
    for text in ("id,severity\n7,red\n", '\n{"ID": 7, "Severity": "red"}'):
        assert list(read_rows(str(save(tmp_path, text)))) == [(2, {"id": "7", "severity": "red"})]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text('a,;"\n é', max_size=8), max_size=8), st.integers(16, 60))
def test_where_blocks_end_changes_nothing(tmp_path_factory, texts, block_bytes):
    texts = [f"é{text}." for text in texts]
    table = written([["id", "text"], *enumerate(texts)]).replace("\n", "\r\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(content, "BLOCK_BYTES", block_bytes)
        assert outline(save(tmp_path_factory.mktemp("blocks"), table), encoding="utf-8") == texts


def test_a_sheet_too_vast_to_hold_is_refused(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active["A1"], book.active["XFD1048576"] = "text", "stray"
    book.save(path)
    with pytest.raises(UserError, match="too many cells"):
        read(path)
