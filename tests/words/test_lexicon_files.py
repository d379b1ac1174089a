import pytest

from smokewatch.errors import UserError
from smokewatch.lexicon import load_lexicon
from smokewatch.settings.lexicon import LexiconSettings


def load(**values):
    return load_lexicon(LexiconSettings(**values))


def test_added_terms_are_inflected_and_change_the_version():
    lexicon = load_lexicon(
        LexiconSettings(terms=("blorp",)), accepted=["#fumo", "сигарета", "电子烟*"]
    )
    assert lexicon.match("blorping, #Fumo and a vape") == ("blorp", "fumo", "vape")
    assert lexicon.match("моя Сигарета") == ("сигарета",)
    assert lexicon.match("电子烟很贵") == ("电子烟",)
    assert lexicon.version != load().version


def test_entries_need_not_share_a_delimiter():
    entries = ('"geek stick", geekstick', '"zonnic"; zonic')
    for lexicon in load_lexicon(accepted=entries), load_lexicon(LexiconSettings(terms=entries)):
        assert lexicon.match("a geekstick or a zonic") == ("geek stick", "zonnic")


def test_the_bundled_list_can_be_replaced():
    lexicon = load(bundled=(), terms=("leaf, green|dry herb, near: roll, not: leaf blower",))
    texts = ["a vape", "leaf", "roll a leaf", "rolling dry herbs", "roll the leaf blower"]
    assert lexicon.match_many(texts) == {2: ("leaf",), 3: ("leaf",)}


def test_the_food_lexicon():
    lexicon = load(bundled=("food",))
    texts = ["Blueberries and green tea", "apple shares fell", "I ate an apple", "a vape"]
    assert lexicon.match_many(texts) == {0: ("blueberry", "green tea"), 2: ("apple",)}


def test_a_term_or_a_spelling_can_be_removed():
    lexicon = load(remove=("Hookah", "vaping"))
    assert lexicon.match_many(["hookahs", "vaping", "vapes"]) == {2: ("vape",)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        "füm\nblorp, blurp\n",
        "# mine; all mine\r\n\r\n Füm \r\nblorp,blurp",
        'füm,\r\n"blorp, blurp",\r\n,\r\n',
        "füm;\r\nblorp;blurp\r\n",
        "füm\t\r\nblorp\tblurp\r\n",
        "Term,Notes,Spellings\r\nfüm,seen in May; rare,\r\nblorp,new,blurp\r\n",
        "My list;;\r\nNotes;Keyword;Spellings\r\nnew, rare;füm;\r\n;blorp;blurp\r\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content, encoding):
    path = tmp_path / "terms.csv"
    path.write_bytes(content.encode(encoding))
    clean = load(bundled=(), terms=("füm", "blorp, blurp"))
    assert load(bundled=(), files=(path,)).terms == clean.terms


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ok\nbl*rp\n", r"line 2: .* \* inside"),
        (b"ok\n\n???\n", "line 3: .* no word"),
        (b'ok\n"blorp\nblurp\n', "line 2: .* quotation marks"),
        (b"a*", "line 1: .* too much"),
        (b"dart, near: [nothing]", r"line 1: .*\[nothing\]"),
        (b"dart, neer: lighter", 'line 1: "neer:" is unknown'),
        (b"near: lighter", "line 1: .* begin with a term"),
        (b"dart, near:", "line 1: .* no word"),
        (b"a|b|c|d " * 8, "line 1: .* over 2,000"),
        (b"# nothing\n", "no terms"),
        (b"", "no terms"),
        (b"PK\x03\x04\0\0\x08\0\0", "not text"),
        pytest.param(b"word\n" * 300_000, "over 1,000,000 bytes", id="huge"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, content, message):
    path = tmp_path / "terms.txt"
    path.write_bytes(content)
    with pytest.raises(UserError, match=message):
        load(files=(path,))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"files": ("missing.txt",)}, "Cannot read the lexicon missing.txt"),
        ({"remove": ("blorp",)}, '"blorp" is not in the lexicon'),
        ({"bundled": ()}, "empty"),
    ],
)
def test_bad_settings_name_their_fault(values, message):
    with pytest.raises(UserError, match=message):
        load(**values)
