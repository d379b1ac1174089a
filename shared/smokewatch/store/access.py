"""Tokens and browser sessions. Only their hashes are stored, so a copy of the store opens nothing.

Both are 256 random bits, which a fast hash protects as well as a slow one would.
"""

import secrets
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Literal

from sqlalchemy import Connection, select

from smokewatch.errors import UserError
from smokewatch.store.review_schema import access_sessions, access_tokens
from smokewatch.store.schema import facts
from smokewatch.store.sql import AnyRow, insert_new

Role = Literal["analyst", "moderator"]

OPERATOR = "operator"  # the name of the token that is printed at start
MAX_NAME_CHARS = 80

_HOLDER = select(access_tokens.c.name, access_tokens.c.role)


def add_token(db: Connection, name: str, role: Role, now: datetime) -> str:
    if not (0 < len(name) <= MAX_NAME_CHARS and name.isprintable() and name == name.strip()):
        raise UserError(
            f"A name is 1 to {MAX_NAME_CHARS} printable characters, with no space at either end."
        )
    if db.execute(_HOLDER.where(access_tokens.c.name == name)).first():
        raise UserError(f"{name} already has a token. Revoke it first, or choose another name.")
    # The prefix lets a secret scanner find a token, and keeps a shell from reading it as a flag.
    token = f"sw_{secrets.token_hex(32)}"
    db.execute(
        access_tokens.insert().values(name=name, role=role, hash=_hash(token), created_at=now)
    )
    return token


def list_tokens(db: Connection) -> list[AnyRow]:
    query = _HOLDER.add_columns(access_tokens.c.created_at)
    return list(db.execute(query.order_by(access_tokens.c.name)))


def revoke_token(db: Connection, name: str) -> bool:
    """End a token and its sessions. Says whether there was one."""
    named = access_tokens.c.name == name
    hashes = select(access_tokens.c.hash).where(named)
    db.execute(access_sessions.delete().where(access_sessions.c.token_hash.in_(hashes)))
    return db.execute(access_tokens.delete().where(named)).rowcount > 0


def token_holder(db: Connection, token: str) -> AnyRow | None:
    """The name and role that a token gives."""
    return db.execute(_HOLDER.where(access_tokens.c.hash == _hash(token))).first()


def start_session(db: Connection, token: str, now: datetime, life: timedelta) -> str:
    db.execute(access_sessions.delete().where(access_sessions.c.expires_at <= now))
    session = secrets.token_hex(32)
    row = {"hash": _hash(session), "token_hash": _hash(token), "expires_at": now + life}
    db.execute(access_sessions.insert().values(row))
    return session


def session_holder(db: Connection, session: str, now: datetime) -> AnyRow | None:
    query = _HOLDER.join(access_sessions, access_sessions.c.token_hash == access_tokens.c.hash)
    current = (access_sessions.c.hash == _hash(session)) & (access_sessions.c.expires_at > now)
    return db.execute(query.where(current)).first()


def end_session(db: Connection, session: str) -> None:
    db.execute(access_sessions.delete().where(access_sessions.c.hash == _hash(session)))


def form_key(db: Connection) -> str:
    """The secret that every replica signs forms with. Needs a write transaction."""
    insert_new(db, facts, [{"name": "form_key", "value": secrets.token_hex(32)}])
    return str(db.scalar(select(facts.c.value).where(facts.c.name == "form_key")))


def _hash(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
