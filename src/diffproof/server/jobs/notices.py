"""Slack and Teams hear of the reviews that need someone. No code or finding is sent."""

from html import escape
from typing import Any

import httpx2

from diffproof.core.redaction import redact
from diffproof.core.wording import count
from diffproof.llm.endpoints import is_loopback
from diffproof.server.jobs.turn import Turn
from diffproof.server.telemetry import log
from diffproof.store import history

TIMEOUT_SECONDS = 10


def send(turn: Turn) -> None:
    settings = turn.service.settings
    targets = {
        "Slack": (settings.slack_webhook_url, slack),
        "Teams": (settings.teams_webhook_url, teams),
    }
    text = _news(turn) if settings.slack_webhook_url or settings.teams_webhook_url else None
    for name, (url, message) in targets.items():
        if not url or not text:
            continue
        try:
            body, proxied = message(text, turn.job.url or turn.page), not is_loopback(url)
            httpx2.post(
                url, json=body, timeout=TIMEOUT_SECONDS, trust_env=proxied
            ).raise_for_status()
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            # The error's own words quote the URL, which is the secret.
            log.warning("%s took no notice (%s).", name, type(error).__name__)
            turn.service.metrics.errors.labels("notice").inc()


def slack(text: str, link: str) -> dict[str, Any]:
    words = {"type": "plain_text", "text": escape(text, quote=False), "emoji": False}
    more = {"type": "mrkdwn", "text": f"<{escape(link, quote=False)}|Open the review>"}
    blocks = [{"type": "section", "text": part} for part in (words, more)]
    return {"text": words["text"], "mrkdwn": False, "blocks": blocks}


def teams(text: str, link: str) -> dict[str, Any]:
    card = {
        "type": "AdaptiveCard",
        "version": "1.4",
        # Unlike a TextBlock, a TextRun is never read as Markdown.
        "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text}]}],
        "actions": [{"type": "Action.OpenUrl", "title": "Open the review", "url": link}],
    }
    kind = "application/vnd.microsoft.card.adaptive"
    attachment = {"contentType": kind, "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}


def _news(turn: Turn) -> str | None:
    job = turn.job
    with turn.service.store.reading() as db:
        review = history.summary(db, None, job.id)
    if not review:
        return None
    verdict = f"{review.status.replace('_', ' ')}, with {count(review.findings or 0, 'finding')}"
    news = {
        "awaiting_approval": f"waits for approval ({verdict})",
        "failed": "could not be finished",
        "expired": "was not approved in time",
        "done": None if review.status in ("passed", "skipped") or job.decision else verdict,
    }.get(job.state)
    what = f"#{review.pull_request}" if review.pull_request else f", {review.title}"
    return news and redact(f"The review of {review.repository_name}{what}: {news}.")[:500]
