"""Prometheus metrics of this process. No label names a tenant."""

from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client import generate_latest as as_text

from diffproof.app.models import shared_breakers
from diffproof.core.review import Review
from diffproof.store import inbox, jobs
from diffproof.store.access import Store, StoreError

SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self.webhooks = self._counter("webhooks", "Deliveries, by what became of them.", "outcome")
        self.errors = self._counter("errors", "Failures, by where they happened.", "where")
        self._reviews = self._counter("reviews", "Finished reviews.", "status")
        self._tokens = self._counter("tokens", "Tokens sent and received.", "direction")
        self._cost = self._counter("cost_usd", "Dollars spent on models.")
        self.stages = Histogram(
            "diffproof_stage_seconds",
            "The time of each stage of a job.",
            ["stage"],
            registry=self._registry,
            buckets=SECONDS,
        )
        self._queue = Gauge(
            "diffproof_queue", "Open work, over all processes.", ["state"], registry=self._registry
        )
        self._breakers = Gauge(
            "diffproof_breakers_open", "Models that are left alone.", registry=self._registry
        )

    def count(self, review: Review) -> None:
        self._reviews.labels(review.status).inc()
        self._tokens.labels("input").inc(review.usage.input_tokens)
        self._tokens.labels("output").inc(review.usage.output_tokens)
        self._cost.inc(review.usage.cost_usd)

    def text(self, store: Store) -> bytes:
        with suppress(StoreError), store.reading() as db:
            for state, size in (jobs.counts(db) | {"inbox": inbox.depth(db)}).items():
                self._queue.labels(state).set(size)
        self._breakers.set(shared_breakers().open_circuits())
        return as_text(self._registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"diffproof_{name}", meaning, labels, registry=self._registry)
