"""Alerts to review, and a clock to move."""

from datetime import timedelta

from smokewatch.alerting import alert_id
from smokewatch.events import Alert
from smokewatch.store.alerts import raise_alerts
from tests.support import classified, store


def urgent(context, name, severity="crisis", **fields):
    """Stores a live post that raises an alert, and returns the alert's id."""
    post = classified(name, **{"severity": severity, "live": True} | fields)
    store(context, post)
    return alert_id("severity", post.key, severity)


def raise_alert(context, id_, kind, **fields):
    alert = Alert(**{"id": id_, "kind": kind, "reason": f"Why {id_}.", "live": True} | fields)
    with context.store.write() as db:
        raise_alerts(db, [alert], context.now())
    return id_


def advance(context, **span):
    """Moves the clock on, and stops it there."""
    later = context.now() + timedelta(**span)
    context.now = lambda: later


def act(client, alert, action, status=200, **more):
    response = client.post(f"/api/alerts/{alert}", json={"action": action} | more)
    assert response.status_code == status, response.text
    return response.json()


def queue(client, **filters):
    return [alert["id"] for alert in client.get("/api/alerts", params=filters).json()["alerts"]]
