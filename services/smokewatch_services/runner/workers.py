"""The workers by name. Each is imported only when it is wanted, to keep processes small."""

from importlib import import_module

from smokewatch.work import Context, Worker

# What every embedded run needs, in the order in which their jobs follow an archive.
PIPELINE = ("filter", "classify", "record", "history", "signals", "learn")
# What only a monitor that stays up needs.
WHILE_UP = ("notify",)
# The workers that hold something drawn from the posts.
AFTER_FORGETTING = ("history", "signals", "learn")


def build(name: str, context: Context) -> Worker:
    worker: Worker = import_module(f"smokewatch_services.{name}").build(context)
    return worker
