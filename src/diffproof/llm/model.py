"""One model in one review: its attempts, each reserved and charged, and what it lacks."""

import threading
import time
import unicodedata
from contextlib import nullcontext
from functools import cached_property

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.chat import Message, ModelInfo, Prompt
from diffproof.core.events import Charged, Emit, Event
from diffproof.core.model_settings import Effort
from diffproof.core.settings import Settings
from diffproof.llm import agents, anthropic, ollama, openai_chat, openai_responses
from diffproof.llm.breaker import Breakers
from diffproof.llm.budget import Budget, Grant, Need
from diffproof.llm.endpoints import Endpoint, Keys
from diffproof.llm.faults import fault, quote
from diffproof.llm.prices import MICROS, Facts, facts
from diffproof.llm.tally import Tally
from diffproof.llm.transport import Transport
from diffproof.llm.wire import Adapter, Call, Fault, Feature, Reply, Tokens, as_text

ADAPTERS: dict[str, Adapter] = {
    "chat": openai_chat,
    "responses": openai_responses,
    "anthropic": anthropic,
    "ollama": ollama,
}
DEFAULT_OUTPUT = 16_000  # Tokens, reasoning included.
LEAST_OUTPUT = 2_000
FRAMING_TOKENS = 1_000  # What a provider adds: its chat template, and its words on tools.
FASTEST_OUTPUT = 2_000  # Tokens a second, above any provider's.
BACKOFF_SECONDS = (0.5, 2.0)
LONGEST_WAIT = 60


class Shared(Struct, frozen=True, kw_only=True):
    """What the models of one review have in common."""

    settings: Settings
    keys: Keys
    emit: Emit
    budget: Budget
    tally: Tally
    breakers: Breakers
    transport: Transport
    slots: threading.Semaphore


class Model:
    def __init__(self, endpoint: Endpoint, shared: Shared) -> None:
        self.endpoint = endpoint
        self.lacks: frozenset[Feature] = frozenset()
        if endpoint.settings.tools is False or endpoint.wire == "agent":
            self.lacks = frozenset(["tools"])
        self._shared = shared
        # Ollama answers one request at a time, and the time in its queue would count as ours.
        self._turn = threading.Lock() if endpoint.wire == "ollama" else nullcontext()

    @cached_property
    def facts(self) -> Facts:
        return facts(self.endpoint)

    @property
    def max_output(self) -> int:
        window = self.facts.window
        chosen = self.endpoint.settings.max_output_tokens
        return min(chosen, window * 3 // 4) if chosen else min(DEFAULT_OUTPUT, window // 4)

    def info(self) -> ModelInfo:
        room = self.facts.window - self.max_output
        return ModelInfo(
            name=self.endpoint.name, prompt_tokens=room, tools="tools" not in self.lacks
        )

    def record(self, prompt: Prompt, **counts: int) -> None:
        self._shared.tally.add(prompt, self.endpoint.name, self.facts.priced, **counts)

    def send(self, prompt: Prompt, effort: Effort | None, wanted: int, least: int) -> Reply:
        """A reply of up to `wanted` tokens, after any retries that passing faults call for."""
        pauses = list(BACKOFF_SECONDS)
        while True:
            try:
                with self._turn, self._shared.slots:
                    call = self._call(prompt, effort, wanted)
                    return self._attempt(call, min(least, wanted))
            except Fault as error:
                if error.lacks and error.lacks not in call.lacks:
                    self.lacks |= {error.lacks}
                    self._note(prompt, f"{error.problem} Asking without {error.lacks}.")
                    continue
                if not (error.transient and pauses) or (error.wait or 0) > LONGEST_WAIT:
                    raise
                pause = pauses.pop(0)
                pause = pause if error.wait is None else error.wait
                self._note(prompt, f"{error.problem} Trying again in {pause:.1f} s.")
                time.sleep(pause)

    def _call(self, prompt: Prompt, effort: Effort | None, max_output: int) -> Call:
        lacks = self.lacks
        return Call(
            endpoint=self.endpoint,
            prompt=_without_tools(prompt) if "tools" in lacks else prompt,
            effort=None if "effort" in lacks else effort,
            window=self.facts.window,
            max_output=max_output,
            lacks=lacks,
        )

    def _attempt(self, call: Call, least: int) -> Reply:
        shared = self._shared
        shared.breakers.check(self.endpoint)
        need = Need(
            facts=self.facts,
            sent=_most_tokens(call),
            wanted=call.max_output,
            least=least,
            hold_back=call.prompt.hold_back,
        )
        grant = shared.budget.reserve(need)
        # Until the server says otherwise, all that was reserved may have been billed.
        used, micros = Tokens(need.sent, grant.output), grant.micros
        started = time.monotonic()
        try:
            reply = self._exchange(replace(call, max_output=grant.output))
            shared.breakers.answered(self.endpoint)
            if reply.tokens:
                used, micros = reply.tokens, self.facts.cost(reply.tokens)
            return replace(reply, tokens=used)
        except Fault as error:
            if error.outage:
                shared.breakers.failed(self.endpoint, error.problem)
            if error.billed == "no":
                used, micros = Tokens(), 0
            elif error.billed == "until it failed":
                output = min(grant.output, int((time.monotonic() - started) * FASTEST_OUTPUT))
                used, micros = Tokens(need.sent, output), need.cost(output)
            raise
        finally:
            self._charge(call.prompt, grant, used, micros)

    def _charge(self, prompt: Prompt, grant: Grant, used: Tokens, micros: int) -> None:
        cost = micros if self.facts.priced else 0
        self.record(
            prompt, calls=1, input_tokens=used.input, output_tokens=used.output, micros=cost
        )
        self._shared.budget.settle(grant, used.input + used.output, micros)
        if tokens := used.input + used.output:
            price = f", ${cost / MICROS:.4f}" if cost else ""
            detail = f"{prompt.stage}: {tokens:,} tokens{price}"
            self._shared.emit(Charged("note", "cost", detail, tokens=tokens))

    def _exchange(self, call: Call) -> Reply:
        endpoint, timeout = self.endpoint, self._shared.settings.model_timeout
        if endpoint.wire == "agent":
            return agents.run(call, self._shared.keys, timeout)
        adapter = ADAPTERS[endpoint.wire]
        request = adapter.body(call)
        response = self._shared.transport.send(endpoint, adapter.ROUTE, request, timeout)
        if error := fault(endpoint, response, request):
            raise error
        try:
            return adapter.reply(call, response.data)
        except (ValueError, msgspec.ValidationError):
            said = quote(endpoint, response.data[:2000].decode(errors="replace"))
            raise Fault(
                f"What came from {endpoint.name} is not a model's reply: {said}",
                "Check the provider and the base URL.",
                transient=True,
                billed="until it failed",
                outage=True,
            ) from None

    def _note(self, prompt: Prompt, detail: str) -> None:
        self._shared.emit(Event("note", prompt.stage, detail))


def _most_tokens(call: Call) -> int:
    """No token is shorter than a byte, even where the tokenizer first normalises the text."""
    prompt = call.prompt
    text = as_text([call.system_with_schema, prompt.schema, prompt.tools, prompt.messages])
    size = max(len(text.encode()), len(unicodedata.normalize("NFKC", text).encode()))
    return size + (agents.FRAMING_TOKENS if call.endpoint.wire == "agent" else FRAMING_TOKENS)


def _without_tools(prompt: Prompt) -> Prompt:
    """The same conversation in plain text."""

    def plain(message: Message) -> Message:
        if message.role == "tool":
            return Message("user", f"The tool answered:\n{message.text}")
        calls = [f"I called {made.name} with {made.arguments}" for made in message.tool_calls]
        return Message(message.role, "\n".join([message.text, *calls]))

    return replace(prompt, tools=(), messages=tuple(map(plain, prompt.messages)))
