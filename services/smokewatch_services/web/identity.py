"""Finds out who sent a request: by bearer token, by session cookie, or from a trusted proxy."""

import hmac
from functools import cached_property
from ipaddress import ip_address

from fastapi import Request

from smokewatch.store import access
from smokewatch.work import Context
from smokewatch_services.web.viewers import Viewer


def cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, and two monitors may run on one machine.
    return f"smokewatch-{request.url.port}" if request.url.port else "smokewatch"


class Identities:
    def __init__(self, context: Context) -> None:
        self._context = context

    def of(self, request: Request) -> Viewer | None:
        """Asks the store each time, so that a revoked token stops at once on every replica."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            with self._context.store.read() as db:
                if holder := access.token_holder(db, token.strip()):
                    return Viewer(holder.name, holder.role)
        if session := request.cookies.get(cookie_name(request)):
            with self._context.store.read() as db:
                if holder := access.session_holder(db, session, self._context.now()):
                    return Viewer(holder.name, holder.role, _sign(session, ""), has_session=True)
        return self._from_proxy(request)

    def _from_proxy(self, request: Request) -> Viewer | None:
        proxy = self._context.settings.web.proxy
        if not (proxy.user_header and request.client):
            return None
        peer = ip_address(request.client.host)
        names = _values(request, proxy.user_header)
        groups = _values(request, proxy.groups_header) if proxy.groups_header else []
        # A second copy of a header is the client's own, which the proxy failed to remove.
        single = len(names) == 1 and len(groups) <= 1
        if not (single and names[0] and any(peer in network for network in proxy.trusted)):
            return None
        name, member_of = names[0], {group.strip() for group in "".join(groups).split(",")}
        moderates = name in proxy.moderators or member_of.intersection(proxy.moderator_groups)
        return Viewer(name, "moderator" if moderates else "analyst", _sign(self._form_key, name))

    @cached_property
    def _form_key(self) -> str:
        with self._context.store.write() as db:
            return access.form_key(db)


def _values(request: Request, header: str) -> list[str]:
    # Starlette reads headers as Latin-1; proxies write names in UTF-8.
    values = request.headers.getlist(header)
    return [value.encode("latin-1").decode(errors="replace").strip() for value in values]


def _sign(key: str, name: str) -> str:
    return hmac.new(key.encode(), f"csrf:{name}".encode(), "sha256").hexdigest()
