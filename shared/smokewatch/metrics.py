"""Every Prometheus metric. Labels come from fixed sets: never a file name, an author or text."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from smokewatch.events import PostFields

disable_created_metrics()  # type: ignore[no-untyped-call]  # a second series for every counter

SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)


def origin(post: PostFields) -> str:
    """The `source` label of a post. Archives share one, since users name them freely."""
    return post.source if post.live else "archive"


WORKER = Gauge("smokewatch_worker_info", "1 for the worker that this process runs.", ["worker"])
POSTS = Counter("smokewatch_posts", "Posts that left a stage.", ["stage", "source"])
SKIPPED = Counter("smokewatch_posts_skipped", "Posts passed over on purpose.", ["source", "reason"])
LABELS = Counter("smokewatch_labels", "Labels given by the classifier.", ["head", "label"])
ALERTS = Counter("smokewatch_alerts", "Alerts published.", ["kind", "severity"])
DEAD_LETTERS = Counter("smokewatch_dead_letters", "Records that could not be handled.", ["stage"])

STAGE_SECONDS = Histogram(
    "smokewatch_stage_seconds", "Time that a stage took over one batch.", ["stage"], buckets=SECONDS
)
END_TO_END_SECONDS = Histogram(
    "smokewatch_end_to_end_seconds", "Time from reading a live post to storing it.", buckets=SECONDS
)
OUTAGE_RETRIES = Counter(
    "smokewatch_outage_retries", "Attempts that failed on an unreachable server.", ["task"]
)
JOB_FAILURES = Counter("smokewatch_job_failures", "Runs of a timed job that failed.", ["task"])
CONSUMER_LAG = Gauge(
    "smokewatch_consumer_lag", "Messages waiting in this worker's partitions.", ["stage", "topic"]
)
EXPIRED = Counter(
    "smokewatch_expired_messages",
    "Messages that Kafka deleted before they were read.",
    ["stage", "topic"],
)

SOURCE_EVENT_AGE = Gauge(
    "smokewatch_source_last_event_age_seconds", "Time since a live source's last event.", ["source"]
)
SOURCE_UP = Gauge("smokewatch_source_up", "1 while a live source is collecting.", ["source"])
SOURCE_RECONNECTS = Counter("smokewatch_source_reconnects", "Connections remade.", ["source"])

DELIVERIES = Counter(
    "smokewatch_deliveries", "Attempts to send a message to a channel.", ["channel", "outcome"]
)
UNDELIVERED = Gauge("smokewatch_undelivered_alerts", "Messages waiting to be sent.", ["channel"])
UNDELIVERED_AGE = Gauge(
    "smokewatch_undelivered_age_seconds", "Age of the oldest message that is due.", ["channel"]
)

MODEL = Gauge("smokewatch_model_info", "1 for the model version in use.", ["version"])
CORRECTIONS = Counter("smokewatch_corrections", "Corrections decided.", ["head", "outcome"])
PREQUENTIAL_ACCURACY = Gauge(
    "smokewatch_prequential_accuracy", "Accuracy on corrections before learning them.", ["head"]
)
DRIFTS = Gauge("smokewatch_drifts", "Changes that ADWIN found in that accuracy.", ["head"])
