"""Which column of a table, or key of an object, holds what."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

# Names are compared without case, spaces or punctuation. Earlier ones win.
# Within a group of text columns, each row's first that is filled is its text.
TEXT = (
    "extended_tweet_full_text note_tweet_text full_text text",
    *("tweet_text", "tweet", "raw_content", "content", "body selftext", "post_text"),
    *("comment_text", "comment_body", "tweet_content", "post_content", "post_body"),
    *("message_text", "message", "post", "comment", "caption", "tweets", "posts", "comments"),
    *("raw", "title"),
)
ID = "id_str tweet_id status_id id post_id comment_id message_id"
AUTHOR = (
    "author_id from_user_id user_id_str user_id author author_username username screen_name "
    "user_screen_name from_user_name author_handle handle user author_name account poster"
)
TIME = (
    "unix_timestamp created_utc created_at timestamp datetime publish_date published_at posted_at "
    "tweet_created_at created_time created_date date_created creation_date created_on created "
    "post_date date_posted tweet_date published posted date_utc timestamp_utc date time day"
)
LANGUAGE = "lang language"
URL = "permalink tweet_url status_url post_url link url"

_X_COUNTS = "retweet_count retweets is_retweet retweeted_status public_metrics_retweet_count"

Export = Literal["twarc-csv", "4cat", "dmi-tcat", "x", "reddit", "discourse"]


@dataclass(frozen=True)
class ColumnChoice:
    """The columns that the user named, where the usual names do not fit."""

    text_column: str | None = None
    id_column: str | None = None
    author_column: str | None = None
    time_column: str | None = None


@dataclass(frozen=True)
class Columns:
    """Each role's column, by its name in the file."""

    text: tuple[str, ...]
    title: str | None
    id: str | None
    author: str | None
    time: str | None
    clock: str | None  # the time of day, where the date has a column to itself
    language: str | None
    url: str | None
    export: Export | None  # the tool or platform that the names give away
    names_tweets: bool  # the id column is called a tweet's, which its values may bear out
    edit_history: str | None
    repost: str | None
    rank: tuple[int, int]  # how much this looks like a header, for choosing among rows

    def used(self) -> set[str]:
        roles = (self.title, self.id, self.author, self.time, self.clock, self.language, self.url)
        return {name for name in (*self.text, *roles, self.edit_history, self.repost) if name}


def normalise(name: str) -> str:
    """`Created At`, `createdAt` and `created_at ` are all `created_at`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return "_".join(re.findall(r"[^\W_]+", words.casefold()))


def _bare(name: str) -> str:
    return normalise(name[:200]).replace("_", "") or name.strip()


@functools.lru_cache(maxsize=256)
def find_columns(names: tuple[str, ...], choice: ColumnChoice) -> Columns:
    """Give each role its column. A named column that is absent leaves its role empty."""
    present = {_bare(name): name for name in reversed(names)}

    def every(usual: str) -> list[str]:
        return [present[bare] for bare in usual.replace("_", "").split() if bare in present]

    def first(usual: str, chosen: str | None = None) -> str | None:
        if chosen is not None:
            return chosen if chosen in names else present.get(_bare(chosen))
        return next(iter(every(usual)), None)

    export: Export | None = None
    if every("twarc_url twarc_retrieved_at") or len(every("author_username conversation_id")) == 2:
        export = "twarc-csv"
    elif every("from_user_name"):
        export = "dmi-tcat"
    elif every("subreddit"):
        export = "reddit"
    elif every("raw") and every("post_number topic_id"):
        export = "discourse"
    elif every(_X_COUNTS):
        export = "4cat" if len(every("thread_id body")) == 2 else "x"

    text: Sequence[str]
    if choice.text_column is not None:
        place, text = 0, [name for name in [first("", choice.text_column)] if name]
        title = None
    else:
        place, text = next(((n, every(g)) for n, g in enumerate(TEXT) if every(g)), (0, []))
        # Beside `text` or `comment`, a title is as likely the thread's as the post's own.
        joined = export == "reddit" or bool(set(text) & set(every("body selftext")))
        title = first("title subject") if joined else None

    id = first(ID, choice.id_column)
    # A forum's live posts go by the name, and `forget` must find both.
    author = first(f"username {AUTHOR}" if export == "discourse" else AUTHOR, choice.author_column)
    # DMI-TCAT's `created_at` is in its server's zone; `time` is Unix time.
    time = first(f"time {TIME}" if export == "dmi-tcat" else TIME, choice.time_column)
    return Columns(
        text=tuple(text),
        title=None if title in text else title,
        id=id,
        author=author,
        time=time,
        clock=first("time") if time in every("date day") else None,
        language=first(LANGUAGE),
        url=first(URL),
        export=export,
        names_tweets=id in every("tweet_id status_id id_str"),
        edit_history=first("edit_history_tweet_ids"),
        repost=first("is_retweet referenced_tweets_retweeted_id retweeted_user_id retweet_id"),
        rank=(sum(map(bool, (text, id, author, time))), -place),
    )
