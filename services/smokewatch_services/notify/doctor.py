"""Checks of the channels, for `smokewatch doctor`."""

from collections.abc import Iterator

from smokewatch.checks import Finding
from smokewatch.errors import UserError
from smokewatch.work import Context
from smokewatch_services.notify.notices import Notice, word
from smokewatch_services.notify.transports import NotSent, open_transport


def check(context: Context, send_test: bool) -> Iterator[Finding]:
    settings = context.settings
    channels = settings.notify.channels
    if not channels:
        embedded = "none is set, so alerts appear only in the review queue"
        clustered = "none is set here; run doctor where `notify` runs"
        yield Finding("channels", True, clustered if settings.clustered else embedded)
    elif not any("severity" in c.kinds and not c.backup for c in channels.values()):
        yield Finding("channels", False, "none gets urgent posts; add `severity` to one's kinds")
    for name, channel in channels.items():
        try:
            send = open_transport(name, channel)
            if send_test:
                send(word(Notice(id="test", type="test"), channel, settings, context.now()))
        except (UserError, NotSent) as failure:
            yield Finding(f"channel {name}", False, f"{failure}; check its url")
        else:
            detail = "a test was sent" if send_test else "not tried; --send-test does that"
            yield Finding(f"channel {name}", True, f"{channel.service}; {detail}")
