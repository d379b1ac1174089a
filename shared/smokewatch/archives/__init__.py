"""Reading posts from files, folders and pipes, in any of the usual formats."""

from smokewatch.archives.archive import Archive, find_archives
from smokewatch.archives.options import ReadOptions
from smokewatch.archives.rows import read_rows

__all__ = ["Archive", "ReadOptions", "find_archives", "read_rows"]
