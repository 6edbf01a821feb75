"""Ask a model one question, answering its tool calls along the way."""

import json
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from msgspec import Struct

from diffproof.core.chat import Gist, Message, Prompt, Role, ToolCall, estimate_tokens
from diffproof.core.errors import ModelError
from diffproof.core.events import Event
from diffproof.engine import answers
from diffproof.engine.draft import Draft, Miss
from diffproof.engine.prose import instructions, one_line, tokens_of
from diffproof.engine.toolbox import Toolbox

T = TypeVar("T")
MAX_TOOL_TURNS, MAX_CALLS_A_TURN = 5, 6
MAX_RESULT_TOKENS, MIN_RESULT_TOKENS = 2000, 100
TOOL_ROOM = 1500  # What describing the tools and one result take.


class Question(Struct, Generic[T], frozen=True, kw_only=True):
    role: Role
    stage: str
    lens: str
    what: str  # What goes uncovered without an answer.
    shared: tuple[str, ...] = ()  # Messages that other questions start with too.
    text: str
    shape: type[T]
    place: str = ""  # Which of several it is, such as " (2/3)".
    paths: tuple[str, ...] = ()  # The files that go unreviewed without an answer.
    toolbox: Toolbox | None = None
    # What is lacking in an answer, if anything. The model gets one chance to supply it.
    lacking: Callable[[T], str] | None = None
    gist: Gist | None = None


def place(index: int, total: int) -> str:
    return f" ({index + 1}/{total})" if total > 1 else ""


def overhead(shape: type) -> int:
    """The tokens that a question takes before its messages."""
    return tokens_of([instructions("system"), json.dumps(answers.schema_of(shape))]) + 100


def ask(draft: Draft, question: Question[T]) -> list[T]:
    """The answer, then any second one. A failure is recorded as a miss, and never raised."""
    talk = _Conversation(draft, question)
    draft.emit(Event("started", talk.step))
    given: list[T] = []
    outcome = ""
    try:
        given.append(talk.answer())
        if question.lacking and (complaint := question.lacking(given[0])):
            talk.messages.append(Message("user", complaint))
            given.append(talk.answer())
    except ModelError as error:
        outcome = error.problem
        miss = Miss(
            what=question.what,
            error=error,
            role=question.role,
            paths=question.paths,
            tokens=talk.size(),
            hold_back=draft.hold_back,
        )
        draft.misses.append(miss)
    draft.emit(Event("finished", talk.step, outcome))
    return given


class _Conversation(Generic[T]):
    def __init__(self, draft: Draft, question: Question[T]) -> None:
        self.draft = draft
        self.question = question
        self.step = f"{question.stage}: {question.lens}{question.place}"
        self.shared = [Message("user", text) for text in question.shared if text]
        self.messages = [*self.shared, Message("user", question.text)]
        self.turns = 0

    def size(self) -> int:
        calls = (call.arguments for message in self.messages for call in message.tool_calls)
        texts = (message.text for message in self.messages)
        return overhead(self.question.shape) + tokens_of(texts) + tokens_of(calls)

    def answer(self) -> T:
        question = self.question
        model = self.draft.models.info(question.role)
        while True:
            room = model.prompt_tokens - self.size() - TOOL_ROOM
            toolbox = question.toolbox if model.tools and (self.turns or room > 0) else None
            last_turn = bool(toolbox) and (self.turns >= MAX_TOOL_TURNS or room <= 0)
            prompt = Prompt(
                role=question.role,
                stage=question.stage,
                lens=question.lens,
                system=instructions("system"),
                messages=tuple(self.messages),
                shared=len(self.shared),
                schema=answers.schema_of(question.shape),
                tools=toolbox.tools if toolbox else (),
                last_turn=last_turn,
                hold_back=self.draft.hold_back,
                gist=question.gist,
            )
            read = partial(self._read, may_call=bool(toolbox) and not last_turn)
            reply, answer = self.draft.models.ask(prompt, read)
            self.messages.append(reply)
            if answer is not None:
                return answer
            assert toolbox
            self.turns += 1
            self._run_tools(toolbox, reply.tool_calls, room)

    def _read(self, reply: Message, may_call: bool) -> tuple[Message, T | None]:
        if not reply.tool_calls:
            return reply, answers.read(reply.text, self.question.shape)
        if not may_call:
            raise ValueError("No more tools can be called. Give the final answer.")
        return reply, None

    def _run_tools(self, toolbox: Toolbox, calls: tuple[ToolCall, ...], room: int) -> None:
        room -= estimate_tokens("".join(call.arguments for call in calls))
        share = room // min(len(calls), MAX_CALLS_A_TURN)
        tokens = max(min(share, MAX_RESULT_TOKENS), MIN_RESULT_TOKENS)
        for index, call in enumerate(calls):
            result = f"Error: at most {MAX_CALLS_A_TURN} calls are answered in a turn."
            if index < MAX_CALLS_A_TURN:
                self.draft.emit(Event("note", self.step, one_line(f"{call.name} {call.arguments}")))
                result = toolbox.call(call, tokens)
            self.messages.append(Message("tool", result, tool_call_id=call.id))
