import re
from urllib.parse import urlsplit

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sqlalchemy import select

from smokewatch.errors import Unavailable, UserError
from smokewatch.settings.root import load_settings
from smokewatch.store import access
from smokewatch.store.schema import all_tables
from smokewatch_services.web.gate import MAX_API_BYTES
from smokewatch_services.web.sign_in import LOCAL_PATH
from tests.web.cases import advance, urgent

PROXY = {
    "user_header": "X-User",
    "trusted": ["10.0.0.0/24"],
    "moderators": ["zoë"],
    "groups_header": "X-Groups",
    "moderator_groups": ["duty"],
}
FROM_PROXY = ("10.0.0.7", 1)


def signed_in(site, role="moderator", name=None):
    client = site.client()
    client.get(f"/docs?token={site.token(role, name)}").raise_for_status()
    return client


def csrf_of(client):
    return re.search(r'name="csrf" content="(\w+)"', client.get("/docs").text)[1]


def test_no_route_answers_a_stranger(site):
    documented = [re.sub(r"{.*}", "x", path) for path in site.app.openapi()["paths"]]
    paths = [*documented, "/", "/review", "/review/x", "/label", "/docs", "/openapi.json", "/none"]
    assert len(documented) > 5
    for client in (site.client(), site.client(headers={"Authorization": "Bearer sw_wrong"})):
        for path in paths:
            assert {client.get(path).status_code, client.post(path).status_code} == {401}, path
    assert site.client().get("/static/%2e%2e/gate.py").status_code == 404


def test_the_link_signs_in_and_sheds_its_token(site):
    client, token = site.client(follow_redirects=False), site.token("analyst", "reader")
    wrong = client.get("/posts?token=sw_wrong&q=gum")
    assert wrong.headers["location"] == "/posts?q=gum" and "set-cookie" not in wrong.headers

    answer = client.get(f"/posts?token={token}&q=gum")
    assert answer.headers["location"] == "/posts?q=gum"
    cookie = answer.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and token not in cookie
    assert client.get("/api/me").json() == {"name": "reader", "role": "analyst"}


def test_the_form_takes_a_pasted_link_and_refuses_a_wrong_token(site):
    client = site.client(follow_redirects=False)
    refused = client.post("/sign-in", data={"token": "sw_wrong"})
    assert refused.status_code == 401 and "sw_wrong" not in refused.text
    pasted = f" http://127.0.0.1:8000/?token={site.token('analyst')}\n"
    answer = client.post("/sign-in", data={"token": pasted, "to": "//elsewhere.example"})
    assert answer.headers["location"] == "/"
    assert client.get("/api/me").status_code == 200


@given(st.text("/\\\t\n :a.@?#"))
@example("/\t/a")
def test_signing_in_never_leads_to_another_site(to):
    if LOCAL_PATH.fullmatch(to):
        as_a_browser_reads_it = urlsplit(re.sub(r"[\t\n]", "", to).replace("\\", "/"))
        assert as_a_browser_reads_it[:2] == ("", "")


def test_replicas_share_sessions_until_the_token_is_revoked(make_sql_context, make_site):
    context = make_sql_context()
    one, other = make_site(context), make_site(context)
    browser = other.client(cookies=signed_in(one, name="leaver").cookies)
    assert browser.get("/api/me").json()["name"] == "leaver"
    with context.store.write() as db:
        assert access.revoke_token(db, "leaver")
    one.token("moderator", "leaver")  # a new token of that name revives nothing
    assert browser.get("/api/me").status_code == 401


def test_a_session_ends_in_time_or_on_signing_out(site):
    stayer, leaver = signed_in(site), signed_in(site)
    copy = site.client(cookies=dict(leaver.cookies))
    assert copy.get("/api/me").status_code == 200
    leaver.post("/sign-out", data={"csrf": csrf_of(leaver)})
    assert copy.get("/api/me").status_code == 401
    assert stayer.get("/api/me").status_code == 200
    advance(site.context, days=7)
    assert stayer.get("/api/me").status_code == 401


def test_the_store_holds_no_token_or_session(site):
    client, token = site.client(), site.token("moderator", "holder")
    client.get(f"/docs?token={token}")
    with site.context.store.read() as db:
        stored = repr([db.execute(select(table)).all() for table in all_tables()])
    assert "holder" in stored
    assert token[3:] not in stored and client.cookies["smokewatch-8000"] not in stored


def test_a_browser_must_prove_that_our_page_sent_the_form(site):
    alert, client = urgent(site.context, 1), signed_in(site)
    page, form = f"/review/{alert}", {"action": "dismiss"}
    others = csrf_of(signed_in(site))
    own = form | {"csrf": csrf_of(client)}
    assert client.post(page, data=form).status_code == 403
    assert client.post(page, data=form | {"csrf": others}).status_code == 403
    assert client.post(page, data=form | {"csrf": "é"}).status_code == 403
    assert client.post(page, data=own, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert client.post(f"/api/alerts/{alert}", json=form).status_code == 403
    assert client.get(f"/api/alerts/{alert}").json()["alert"]["state"] == "open"
    assert client.post(page, data=own).status_code == 200
    assert client.get(f"/api/alerts/{alert}").json()["alert"]["state"] == "dismissed"


def test_the_proxy_names_the_user_and_settings_give_the_role(make_context, make_site, site):
    proxied = make_site(make_context(web={"proxy": PROXY}))

    def role(headers, site=proxied, peer=FROM_PROXY):
        return site.client(client=peer).get("/api/me", headers=headers).json().get("role")

    moderator = {"X-User": "zoë".encode()}
    assert role(moderator) == "moderator"
    assert role({"X-User": "kim", "X-Groups": "staff, duty"}) == "moderator"
    assert role({"X-User": "duty", "X-Groups": "staff"}) == "analyst"
    assert role({"X-User": " "}) is None
    assert role([("X-User", "kim"), ("X-User", "lee")]) is None
    assert role(moderator | {"X-Forwarded-For": "10.0.0.7"}, peer=("10.0.1.7", 1)) is None
    assert role(moderator, site=site) is None


def test_a_proxied_users_forms_are_checked_alike_on_every_replica(make_context, make_site):
    context = make_context(web={"proxy": PROXY})
    one, other = (
        make_site(context).client(client=FROM_PROXY, headers={"X-User": "kim", "X-Groups": "duty"})
        for _ in range(2)
    )
    assert other.post("/api/alerts/next").status_code == 403
    proof = {"X-CSRF-Token": csrf_of(one)}
    assert other.post("/api/alerts/next", headers=proof).status_code == 200
    assert other.post("/api/alerts/next", headers=proof | {"X-User": "lee"}).status_code == 403


@pytest.mark.parametrize(
    ("web", "cause"),
    [
        ('proxy.user_header = "X-User"', "set trusted"),
        ('proxy.trusted = ["0.0.0.0/0"]', "every address"),
        ('public_url = "watch.example.org"', "must look like"),
        ('public_url = "https://example.org/watch"', "no path"),
        ("port = 70000", "port"),
    ],
)
def test_unsafe_or_mistaken_settings_are_refused(tmp_path, web, cause):
    (tmp_path / "smokewatch.toml").write_text(f"[web]\n{web}\n", encoding="utf-8")
    with pytest.raises(UserError, match=cause):
        load_settings()


def test_links_in_alerts_follow_the_host_and_port():
    assert load_settings().web.public_url == "http://127.0.0.1:8000"
    assert load_settings(web={"host": "::", "port": 9}).web.public_url == "http://[::1]:9"


def test_a_loopback_server_answers_only_to_its_own_names(make_context, make_site):
    site = make_site(make_context(web={"public_url": "https://watch.example.org/"}))
    client = site.client("analyst")
    for host in ("localhost:9", "127.0.0.1", "[::1]:8000", "Watch.example.org"):
        assert client.get("/api/me", headers={"Host": host}).status_code == 200
    for host in ("rebound.example", "127.0.0.1.rebound.example", "localhost:x", "[", ""):
        assert client.get("/api/me", headers={"Host": host}).status_code == 400
        assert client.get("/docs", headers={"Host": host}).status_code == 400
    public = site.client(base_url="http://watch.example.org", follow_redirects=False)
    assert "Secure" in public.get(f"/?token={site.token('analyst')}").headers["set-cookie"]


def test_every_answer_is_uncached_and_confined(site):
    for client in (site.client(), site.client("analyst"), site.client("moderator")):
        for path in ("/review", "/api/alerts", "/none", "/docs"):
            headers = client.get(path).headers
            assert headers["cache-control"] == "no-store"
            assert headers["referrer-policy"] == "no-referrer"
            assert headers["content-security-policy"].startswith("default-src 'none'")
            assert "unsafe" not in headers["content-security-policy"]


def test_an_oversized_request_is_refused_whether_or_not_it_says_its_size(site):
    client, body = site.client("moderator"), b" " * (MAX_API_BYTES + 1)
    declared = client.post("/api/classify", content=body)
    assert declared.status_code == 413 and "10,000,000" in declared.json()["detail"]
    assert client.post("/api/classify", content=iter([body])).status_code == 413
    assert site.client().post("/sign-in", data={"token": "x" * 300_000}).status_code == 413


@pytest.mark.parametrize(("error", "status"), [(ValueError, 500), (Unavailable, 503)])
def test_a_failure_shows_nothing_of_its_cause(site, caplog, error, status):
    @site.app.get("/api/broken")
    def broken():
        raise error("private words")

    answer = site.client("analyst").get("/api/broken")
    assert answer.status_code == status and "private words" not in answer.text
    assert "A request failed" in caplog.text
    assert error is Unavailable or "private words" not in caplog.text
