"""The notify worker: sends live alerts to chat, e-mail and webhooks."""

from smokewatch.events import Topic
from smokewatch.work import Context, Job, Worker
from smokewatch_services.notify.dispatch import Dispatcher


def build(context: Context) -> Worker:
    dispatcher = Dispatcher(context)
    return Worker(
        inputs=(Topic.ALERTS,),
        stage=dispatcher.stage,
        jobs=[
            Job("notify-sweep", 5, dispatcher.sweep),
            Job("notify-tidy", 3600, dispatcher.tidy),
            *(Job("notify-report", 2, c.report, leased=False) for c in dispatcher.couriers),
        ],
        services=[lane for courier in dispatcher.couriers for lane in courier.lanes],
    )
