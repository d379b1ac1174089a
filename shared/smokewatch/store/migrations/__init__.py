"""Schema migrations. A file in versions/ is named `<revision>_<subject>.py`, in order."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from smokewatch.errors import UserError

FOLDER = Path(__file__).parent


def is_current(db: Connection) -> bool:
    """Answers without Alembic, which is slow to import and is seldom needed."""
    if not inspect(db).has_table("alembic_version"):
        return False
    stored = db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    known = sorted(file.name.partition("_")[0] for file in FOLDER.glob("versions/[0-9]*.py"))
    if stored and stored not in known:
        raise UserError("This store was written by a newer smokewatch. Upgrade to open it.")
    return stored == known[-1]


def upgrade(db: Connection, revision: str = "head") -> None:
    if is_current(db):
        return
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, revision)
