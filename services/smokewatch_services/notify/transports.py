"""One attempt to send one message.

Apprise carries e-mail and its other services. The webhooks are posted directly, because Apprise
hides Slack's and Teams' Retry-After, cannot turn off Discord's mentions, and signs nothing.
"""

import hmac
import json
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any

import requests

from smokewatch.errors import UserError
from smokewatch.settings.notify import ChannelSettings
from smokewatch_services.notify.notices import Wording

TIMEOUT = 10
LONGEST_HOLD = 3600.0

type Transport = Callable[[Wording], None]


class NotSent(Exception):
    """The message never holds the channel's URL, which is its secret."""

    def __init__(self, reason: str, *, retry_after: float = 0, gone: bool = False) -> None:
        super().__init__(reason)
        self.retry_after = retry_after
        self.gone = gone


def open_transport(name: str, channel: ChannelSettings) -> Transport:
    if channel.service != "apprise":
        return partial(_post, channel)
    import apprise

    logging.getLogger("apprise").propagate = False  # its messages can quote the URL
    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="smokewatch", app_desc="smokewatch"))
    if not sender.add(channel.url.get_secret_value()):
        raise UserError(f"notify.channels.{name}.url is not a URL that Apprise understands.")

    def send(wording: Wording) -> None:
        if not sender.notify(title=wording.title, body=wording.body, body_format="text"):
            raise NotSent("the service could not be reached, or refused the login or the message")

    return send


def _slack(wording: Wording) -> dict[str, Any]:
    text = f"{wording.title}\n{wording.body}"
    return {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


def _discord(wording: Wording) -> dict[str, Any]:
    text = "\n".join([f"**{wording.title}**", *wording.lines, f"<{wording.link}>"])
    return {"content": text, "allowed_mentions": {"parse": []}}


def _teams(wording: Wording) -> dict[str, Any]:
    card = {
        "type": "AdaptiveCard",
        "version": "1.4",
        "body": [
            {"type": "TextBlock", "text": wording.title, "weight": "Bolder", "wrap": True},
            # Unlike a TextBlock, a TextRun is never read as Markdown.
            *(
                {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]}
                for line in wording.lines
            ),
        ],
        "actions": [{"type": "Action.OpenUrl", "title": "Review", "url": wording.link}],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


PAYLOADS: dict[str, Callable[[Wording], dict[str, Any]]] = {
    "slack": _slack,
    "discord": _discord,
    "teams": _teams,
    "webhook": lambda wording: wording.data,
}


def _post(channel: ChannelSettings, wording: Wording) -> None:
    body = json.dumps(PAYLOADS[channel.service](wording)).encode()
    headers = {"Content-Type": "application/json", "User-Agent": "smokewatch"}
    if channel.secret:
        stamp = str(int(time.time()))
        mac = hmac.digest(
            channel.secret.get_secret_value().encode(), f"{stamp}.".encode() + body, "sha256"
        )
        headers |= {
            "X-Smokewatch-Timestamp": stamp,
            "X-Smokewatch-Signature": f"sha256={mac.hex()}",
        }
    try:
        response = requests.post(
            channel.url.get_secret_value(),
            # Without this, Discord accepts a message before it knows whether it can post it.
            params={"wait": "true"} if channel.service == "discord" else None,
            data=body,
            headers=headers,
            timeout=TIMEOUT,
            allow_redirects=False,
        )
    except requests.RequestException as error:
        raise NotSent(f"no answer ({type(error).__name__})") from None
    if response.status_code >= 300:
        raise NotSent(
            f"HTTP {response.status_code}",
            retry_after=min(_retry_after(response), LONGEST_HOLD),
            # Discord blocks the address of a client that keeps calling a deleted webhook.
            gone=channel.service == "discord" and response.status_code == 404,
        )


def _retry_after(response: requests.Response) -> float:
    header = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    with suppress(ValueError, KeyError, TypeError):
        return max(0.0, float(response.json()["retry_after"]))
    return 0
