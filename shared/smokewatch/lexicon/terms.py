"""Reads lexicon files. docs/lexicon.md describes their syntax."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from smokewatch.decoding import encoding_of
from smokewatch.errors import UserError
from smokewatch.lexicon.spelling import BREAK, inflect, split
from smokewatch.text import plain

MAX_FILE_BYTES = 1_000_000
MAX_PHRASES = 2_000  # that one cell's choices may spell out
MAX_CELL_CHARS = 500

type Row = tuple[str, list[str]]  # where it stands, and its cells

_LIST = re.compile(r"\[([\w-]+)\]")
_COMMENT = re.compile(r'[\s"]*#(\W|$)|sep=')  # "#word" is a hashtag
_DELIMITER = re.compile(r"[,;\t]")
_LABEL = re.compile(r"([^:]+):(.*)")
_TERM_HEADINGS = {"term", "terms", "keyword", "keywords", "word", "words", "phrase", "phrases"}


@dataclass(frozen=True, slots=True)
class Term:
    """Spellings that are reported under one name.

    Each phrase is spelled out in normalised words. A * at either end stands for more letters.
    """

    name: str
    spellings: tuple[str, ...]
    cues: tuple[str, ...] = ()  # if there are any, one must stand near the spelling
    exceptions: tuple[str, ...] = ()  # longer phrases in which the spelling means something else


def read_rows(path: Path) -> list[Row]:
    """The rows of a user's file, in any encoding that Notepad or Excel saves."""
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read the lexicon {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"The lexicon {path} is over {MAX_FILE_BYTES:,} bytes. Shorten it.")
    text = data.decode(encoding_of(data), "replace")
    if "\0" in text or "\ufffd" in text:
        raise UserError(f"The lexicon {path} is not text. Save it as CSV or as plain text.")
    return list(_by_heading(rows_of(text.splitlines(), str(path))))


def bundled_terms(path: Path) -> list[Term]:
    """The terms of a file that ships with the package."""
    return Parser().parse(bundled_rows(path))


def bundled_rows(path: Path) -> list[Row]:
    """The rows of a file that ships with the package."""
    return rows_of(path.read_text(encoding="utf-8").splitlines(), path.name)


def entry_rows(entries: Iterable[str], source: str) -> list[Row]:
    """The rows of entries that were typed one by one, and so need not share a delimiter."""
    return [row for at, entry in enumerate(entries, 1) for row in rows_of([entry], source, at)]


def rows_of(lines: Iterable[str], source: str, start: int = 1) -> list[Row]:
    """Split lines into cells, leaving out comments and empty lines."""
    kept = ["" if _COMMENT.match(line) else line for line in lines]
    first = _DELIMITER.search("".join(kept))
    reader = csv.reader(
        kept, delimiter=first[0] if first else ",", skipinitialspace=True, strict=True
    )
    rows = []
    number = start
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                rows.append((f"{source}, line {number}", cells))
            number = reader.line_num + start
    except csv.Error as error:
        raise UserError(f"{source}, line {number}: {error}. Check its quotation marks.") from None
    return rows


def _by_heading(rows: list[Row]) -> Iterator[Row]:
    """Read a table by its headings, so that a column of notes does not become spellings."""
    for start, (_, heading) in enumerate(rows[:5]):
        names = [name.lower() for name in heading]
        column = next((at for at, name in enumerate(names) if name in _TERM_HEADINGS), None)
        if column is None or (start and len(names) == 1):
            continue
        for where, cells in rows[start + 1 :]:
            cell = dict(zip(names, cells, strict=False))
            if not cell.get(names[column]):
                raise UserError(f"{where}: the {heading[column]} column is empty.")
            labelled = [f"{name}: {cell[name]}" for name in ("near", "not") if cell.get(name)]
            yield where, [cell[names[column]], cell.get("spellings", ""), *labelled]
        return
    yield from rows


class Parser:
    """Turns rows into terms. It remembers the [lists] that earlier rows defined."""

    def __init__(self) -> None:
        self._lists: dict[str, list[str]] = {}
        self._spelled: dict[tuple[str, bool], list[str]] = {}

    def parse(self, rows: Iterable[Row]) -> list[Term]:
        terms = []
        verbs = True
        for where, row in rows:
            cells = [cell.strip() for cell in _DELIMITER.split(",".join(row)) if cell.strip()]
            try:
                if not cells:
                    continue
                if cells[0].lower() == "endings: plural":
                    verbs = False
                elif listed := _LIST.fullmatch(cells[0]):
                    phrases = [phrase for cell in cells[1:] for phrase in self._expand(cell)]
                    self._lists.setdefault(listed[1], []).extend(phrases)
                    self._spelled.clear()
                else:
                    terms.append(self._term(cells, verbs))
            except ValueError as error:
                raise UserError(f"{where}: {error}.") from None
        return terms

    def _term(self, cells: list[str], verbs: bool) -> Term:
        name = ""
        parts: dict[str, list[str]] = {"spellings": [], "near": [], "not": []}
        part = "spellings"
        for cell in cells:
            if labelled := _LABEL.fullmatch(cell):
                label, cell = labelled[1].strip().lower(), labelled[2].strip()
                if label in ("near", "not"):
                    part = label
                elif name:
                    raise ValueError(f'"{label}:" is unknown. Write "near:" or "not:"')
                else:
                    name = label
            name = name or re.sub(r"\|\S*", "", cell).strip("*# ").lower()
            parts[part] += self._spell(cell, verbs)
        if not parts["spellings"]:
            raise ValueError("the line must begin with a term")
        return Term(name, *(tuple(dict.fromkeys(phrases)) for phrases in parts.values()))

    def _spell(self, cell: str, verbs: bool) -> list[str]:
        if (cell, verbs) not in self._spelled:
            phrases = self._expand(cell)
            self._spelled[cell, verbs] = [form for p in phrases for form in _forms(p, verbs)]
        return self._spelled[cell, verbs]

    def _expand(self, cell: str) -> list[str]:
        """Spell out the choices (a|b) and the [lists] in a cell."""
        if len(cell) > MAX_CELL_CHARS:
            raise ValueError(f"a term is over {MAX_CELL_CHARS} characters. Put one on each line")
        choices = []
        count = 1
        for word in cell.split():
            choices.append([phrase for choice in word.split("|") for phrase in self._list(choice)])
            count *= len(choices[-1])
        if count > MAX_PHRASES:
            raise ValueError(f'"{cell}" spells out over {MAX_PHRASES:,} phrases')
        return [" ".join(filter(None, words)) for words in itertools.product(*choices)]

    def _list(self, word: str) -> list[str]:
        listed = _LIST.fullmatch(word)
        if listed and listed[1] not in self._lists:
            raise ValueError(f"no earlier line defines the list {word}")
        return self._lists[listed[1]] if listed else [word]


def _forms(phrase: str, verbs: bool) -> list[str]:
    core = phrase.strip("*")
    words = split(plain(core).lower())
    while words and words[-1] == BREAK:
        words.pop()
    if not words:
        raise ValueError(f'"{phrase}" holds no word or emoji')
    if "*" in core:
        raise ValueError(f'"{phrase}" has a * inside it. A wildcard goes at the start or the end')
    if core != phrase and len("".join(words)) < 2 and core.isascii():
        raise ValueError(f'"{phrase}" would match too much. Give more letters')
    before = "*" if phrase.startswith("*") else ""
    if phrase.endswith("*"):
        return [f"{before}{' '.join(words)}*"]
    return [before + " ".join([*words[:-1], last]) for last in inflect(words[-1], verbs)]
