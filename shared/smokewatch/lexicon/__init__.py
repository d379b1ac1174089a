"""The filter: which posts are about the subject, and by which terms."""

from smokewatch.lexicon.lexicon import Keyword, Lexicon, load_lexicon

__all__ = ["Keyword", "Lexicon", "load_lexicon"]
