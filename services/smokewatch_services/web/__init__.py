"""The web worker: the dashboard, the review queue and the JSON API."""

from smokewatch.work import Context, Worker


def build(context: Context) -> Worker:
    from smokewatch_services.web.server import Server

    return Worker(services=[Server(context).run], checks=[context.store.ping])
