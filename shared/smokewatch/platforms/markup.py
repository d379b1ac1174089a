"""The text of a post that a platform sends as HTML."""

import html
import re

# Servers send sanitised markup, in which every bracket that is not a tag's is escaped.
_BREAK = re.compile(r"<br\b[^<>]*>|</li>", re.IGNORECASE)
_BLOCK = re.compile(r"</?(?:p|div|blockquote|pre|ul|ol|h[1-6]|tr|td|aside)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_BLANK_LINES = re.compile(r"\n{3,}")


def html_to_text(markup: str) -> str:
    """Inline tags vanish without a space, since a hashtag is `#<span>vape</span>`."""
    text = _TAG.sub("", _BLOCK.sub("\n\n", _BREAK.sub("\n", markup)))
    return html.unescape(_BLANK_LINES.sub("\n\n", text))
