"""The gateway's Prometheus metrics."""

from prometheus_client import Counter, Gauge, Histogram

POSTS = Counter("quarkmind_posts", "Posts and reactions, by how they ended", ["outcome"])
REFUSALS = Counter("quarkmind_discord_refusals", "Actions that the platform refused", ["status"])
MENTION_TO_POST = Histogram(
    "quarkmind_mention_to_post_seconds",
    "Time from a mention or a DM being sent to its answer being posted",
    buckets=(1, 2, 3, 4, 5, 7.5, 10, 15, 20, 30, 60, 120, 300),
)
ACTIVE = Gauge("quarkmind_gateway_active", "1 if it holds any character's lease, 0 on standby")
CONNECTED = Gauge(
    "quarkmind_gateway_connected",
    "For each character whose lease it holds, whether it is hearing everything",
    ["character"],
)


def start_counting() -> None:
    """A series that first appears at 1 shows no increase, so an alert would miss it."""
    for outcome in ("posted", "refused", "late", "unavailable"):
        POSTS.labels(outcome)
    for status in (400, 401, 403, 404):
        REFUSALS.labels(status)
