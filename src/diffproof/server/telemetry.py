"""JSON logs and OpenTelemetry traces. A correlation id is in each line, and names the trace."""

import json
import logging
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from diffproof.core.redaction import redact_all
from diffproof.store.records import digest

log = logging.getLogger("diffproof")
_about: ContextVar[dict[str, str] | None] = ContextVar("about", default=None)


def correlation_of(delivery: str = "") -> str:
    """32 hex digits: those of GitHub's delivery id, where there is one."""
    digits = delivery.replace("-", "").lower()
    if re.fullmatch(r"[0-9a-f]{32}", digits) and int(digits, 16):
        return digits
    return digest(delivery, 32) if delivery else uuid.uuid4().hex


class Telemetry:
    """Nothing is sent anywhere without an endpoint."""

    def __init__(self, endpoint: str | None) -> None:
        self._provider = TracerProvider(resource=Resource.create({"service.name": "diffproof"}))
        self.tracer: trace.Tracer = trace.NoOpTracer()
        if endpoint:
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

            exporter = OTLPSpanExporter(endpoint=f"{endpoint.rstrip('/')}/v1/traces")
            self._provider.add_span_processor(BatchSpanProcessor(exporter))
            self.tracer = self._provider.get_tracer("diffproof")

    @contextmanager
    def span(self, name: str, correlation: str, **about: str) -> Iterator[trace.Span]:
        number, sampled = int(correlation, 16), trace.TraceFlags(trace.TraceFlags.SAMPLED)
        root = trace.SpanContext(number, number >> 64 or 1, True, sampled)
        within = trace.set_span_in_context(trace.NonRecordingSpan(root))
        # Not `with`, which would send an error's words unredacted.
        span = self.tracer.start_span(name, within, attributes=about)
        token = _about.set({"correlation_id": correlation, **about})
        try:
            yield span
        finally:
            _about.reset(token)
            span.end()

    def close(self) -> None:
        self._provider.shutdown()


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"level": record.levelname.lower(), "message": record.getMessage()}
        if record.exc_info:
            line["error"] = self.formatException(record.exc_info)
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return json.dumps({"time": time, **redact_all(line), **(_about.get() or {})})


def log_to_stderr(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    # Other libraries' notes quote URLs, and a Slack URL is a secret.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("dbos").handlers = [logging.NullHandler()]  # Or it adds its own.
    log.setLevel(level)
