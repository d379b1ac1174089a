"""What reaches each service."""

import email
import email.policy
import hmac
import json
import re
import time
from datetime import timedelta
from email.utils import formatdate

import pytest
from aiosmtpd.controller import Controller
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from smokewatch.alerting import severity_alert
from smokewatch.settings.notify import ChannelSettings
from smokewatch.settings.root import Settings
from smokewatch_services.notify import doctor
from smokewatch_services.notify.notices import QUOTE_CHARS, inert, notice_of, word
from smokewatch_services.notify.transports import NotSent, open_transport
from tests.servers.base import free_port
from tests.support import START, classified

SECRET = "sixteen characters or more"
HOSTILE = (
    "help <!channel> <@U1> @everyone <at>Ann</at> **bold** [here](https://example.com/x) "
    "www.example.com :smile:\n# Subject: x " + "and so on " * 500
)
POST = classified(
    "at://did:plc:abc/1", severity="crisis", text=HOSTILE, passage=HOSTILE, author="p5"
)
ALERT = severity_alert(POST)


def send(now=START, **fields):
    channel = ChannelSettings(**fields)
    settings = Settings(web={"public_url": "https://watch.example.org"})
    open_transport("test", channel)(word(notice_of(ALERT, channel), channel, settings, now))


@pytest.mark.parametrize("service", ["slack", "discord", "teams", "webhook"])
def test_a_message_has_the_reason_and_a_link_and_nothing_of_the_post(receiver, service):
    send(url=receiver.url, type=service, secret=SECRET)
    sent = receiver.requests[0].body.decode()
    assert ALERT.reason in sent
    assert f"https://watch.example.org/review/{ALERT.id}" in sent
    assert not re.search("and so on|did:plc|p5|vape", sent)


@pytest.mark.parametrize("service", ["slack", "discord", "teams"])
def test_a_quotation_stays_text(receiver, service):
    send(url=receiver.url, type=service, quote=True)
    sent = json.dumps(receiver.taken[0], ensure_ascii=False)
    quotation = re.search("“(.*)”", sent)[1]
    assert quotation.startswith("help ")
    assert not re.search(r"[<>@*\[#\\]|example\.com|://|:smile", quotation)
    assert len(sent) < 2000


def test_discord_is_told_to_ping_nobody_and_to_report_failures(receiver):
    send(url=receiver.url + "?thread_id=7", type="discord")
    assert receiver.taken[0]["allowed_mentions"] == {"parse": []}
    assert receiver.requests[0].path.endswith("?thread_id=7&wait=true")


@given(st.text(st.sampled_from("a1.:/@<>&*_`[]\\ \n\u200b\u202e\0。")) | st.text())
def test_any_text_is_made_inert(text):
    assert len(inert(text)) <= QUOTE_CHARS
    assert not re.search(r"[@<>&*_~`|\[\]\\#\n\0\u202e]|\w\.\w|:\S", inert(text))


def test_a_webhook_can_be_verified(receiver):
    send(url=receiver.url, secret=SECRET)
    request = receiver.requests[0]
    signed = request.headers["X-Smokewatch-Timestamp"].encode() + b"." + request.body
    expected = hmac.new(SECRET.encode(), signed, "sha256").hexdigest()
    assert request.headers["X-Smokewatch-Signature"] == f"sha256={expected}"
    assert (request.json["alert"]["severity"], request.json["late"]) == ("crisis", False)


def test_a_late_post_is_marked(receiver):
    send(START + timedelta(hours=5), url=receiver.url, type="slack")
    assert re.search(r"(?s)\(late\).*5 hours ago", receiver.taken[0]["text"])


def test_e_mail_arrives_with_the_quotation_as_text():
    mails = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(Handler(), "127.0.0.1", free_port(), ready_timeout=60)
    server.start()
    url = f"mailto://127.0.0.1:{server.port}?from=watch@example.org&to=mods@example.org"
    try:
        send(url=url, quote=True)
    finally:
        server.stop()
    assert mails[0]["Subject"] == "smokewatch: Crisis post"
    body = mails[0].get_body().get_content()
    assert ALERT.id in body
    assert "＜at＞Ann" in body
    with pytest.raises(NotSent):
        send(url=url)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_read_in_both_forms(receiver, as_date):
    value = formatdate(time.time() + 900, usegmt=True) if as_date else "900"
    receiver.answers.append((429, {"Retry-After": value}))
    with pytest.raises(NotSent) as failure:
        send(url=receiver.url, type="slack")
    assert failure.value.retry_after == pytest.approx(900, abs=120)


@pytest.mark.parametrize(
    ("url", "service"),
    [
        ("https://hooks.slack.com/services/T/B/x", "slack"),
        ("https://discord.com/api/webhooks/1/x", "discord"),
        ("https://prod-1.westus.logic.azure.com:443/workflows/x", "teams"),
        ("https://hooks.slack.com.example.org/x", "webhook"),
        ("mailtos://user:password@example.org", "apprise"),
    ],
)
def test_the_service_is_told_from_the_url(url, service):
    assert ChannelSettings(url=url, secret=SECRET).service == service


def test_a_webhook_is_never_unsigned():
    with pytest.raises(ValidationError, match="secret"):
        ChannelSettings(url="https://example.org/hook")


def test_doctor_sends_a_test_only_when_asked_and_shows_no_url(make_context, receiver):
    dead = f"http://127.0.0.1:{free_port()}/secret-token"
    channels = {
        "good": {"url": receiver.url, "type": "slack"},
        "dead": {"url": dead, "type": "teams"},
    }
    context = make_context(notify={"channels": channels})
    assert [finding.ok for finding in doctor.check(context, False)] == [True, True]
    assert receiver.requests == []
    findings = list(doctor.check(context, True))
    assert [finding.ok for finding in findings] == [True, False]
    assert "Test message" in receiver.taken[0]["text"]
    assert "secret-token" not in repr(findings)
