"""Every question that the model is asked. The run, the short test and `bench-model` all use these."""

from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from paperloop.llm.model import ChatModel
from paperloop.text import clean

TOOLS = ("search", "read", "experiment", "answer")


class Terms(BaseModel):
    terms: list[str] = Field(min_length=1, max_length=3)


class Questions(BaseModel):
    questions: list[str] = Field(min_length=1, max_length=3)


class Gap(BaseModel):
    question: str


class Sentence(BaseModel):
    sentence: str


class YesNo(BaseModel):
    answer: Literal["yes", "no"]


class Numbers(BaseModel):
    numbers: list[int] = Field(max_length=6)


class Conclusion(BaseModel):
    notes: list[int] = Field(min_length=1, max_length=5)
    conclusion: str


class CodePlan(BaseModel):
    testable: bool
    note: int
    hypothesis: str
    change: str
    start_from: str
    metric: str = Field(pattern=r"^[a-z][a-z_]{1,30}$")
    direction: Literal["min", "max"]
    synthetic_data: bool


def _one_of(options: Any) -> Any:
    return (Literal[tuple(options)], ...)


def _sentence(reply: Sentence | None) -> str | None:
    return clean(reply.sentence) if reply else None


def _yes(reply: YesNo | None) -> bool | None:
    return reply.answer == "yes" if reply else None


def search_terms(model: ChatModel, question: str) -> list[str] | None:
    reply = model.ask(Terms, "terms", tokens=60, question=question)
    return [clean(term) for term in reply.terms] if reply else None


def sub_questions(model: ChatModel, topic: str) -> list[str]:
    reply = model.ask(Questions, "split", tokens=160, topic=topic)
    return [clean(question).lstrip("0123456789.-) ") for question in reply.questions] if reply else []


def in_english(model: ChatModel, topic: str) -> str | None:
    return _sentence(model.ask(Sentence, "english", topic=topic))


def is_relevant(model: ChatModel, topic: str, title: str, notes: list[str]) -> bool | None:
    return _yes(model.ask(YesNo, "relevance", tokens=20, topic=topic, title=title, notes=notes))


def pick_evidence(model: ChatModel, topic: str, notes: list[str], most: int) -> list[int] | None:
    """Positions in `notes`: the model never copies a sentence."""
    reply = model.ask(Numbers, "evidence", tokens=50, topic=topic, notes=notes, most=most)
    return [n - 1 for n in dict.fromkeys(reply.numbers) if 1 <= n <= len(notes)][:most] if reply else None


def next_gap(model: ChatModel, topic: str, notes: list[str], asked: list[str]) -> str | None:
    """Small models add a second question to the one asked for, and that is dropped."""
    reply = model.ask(Gap, "reflect", tokens=90, topic=topic, notes=notes, asked=asked)
    return "".join(clean(reply.question).partition("?")[:2]) if reply else None


def paraphrase(model: ChatModel, sentence: str, fault: str = "") -> str | None:
    tokens = 40 + len(sentence) // 3
    return _sentence(model.ask(Sentence, "paraphrase", tokens=tokens, sentence=sentence, fault=fault))


def is_supported(model: ChatModel, evidence: list[str], claim: str) -> bool | None:
    return _yes(model.ask(YesNo, "judge", tokens=20, evidence=evidence, claim=claim))


def conclude(
    model: ChatModel, question: str, notes: list[str], draft: str = "", fault: str = ""
) -> tuple[str, list[int]] | None:
    reply = model.ask(Conclusion, "conclude", tokens=160, question=question, notes=notes, draft=draft, fault=fault)
    used = [n - 1 for n in dict.fromkeys(reply.notes) if 1 <= n <= len(notes)] if reply else []
    return (clean(reply.conclusion), used) if reply and used else None


def disagreeing(model: ChatModel, notes: list[str]) -> list[int]:
    reply = model.ask(Numbers, "disagree", tokens=30, notes=notes)
    return [n - 1 for n in dict.fromkeys(reply.numbers) if 1 <= n <= len(notes)] if reply else []


def choose_change(
    model: ChatModel, question: str, notes: list[str], changes: list[str], metric: str
) -> tuple[str, str] | None:
    """One of `changes`, and the hypothesis behind it."""
    schema = create_model("Proposal", change=_one_of(changes), hypothesis=(str, ...))
    reply: Any = model.ask(schema, "propose", tokens=90, question=question, notes=notes, changes=changes, metric=metric)
    return (reply.change, clean(reply.hypothesis)) if reply else None


def plan_code(model: ChatModel, **context: Any) -> CodePlan | None:
    return model.ask(CodePlan, "plan_code", tokens=300, **context)


def write_script(
    model: ChatModel, hypothesis: str, metric: str, base: str = "", data: str = "", draft: str = "", fault: str = ""
) -> str | None:
    tokens = 1200 + len(draft or base) // 3
    return model.write_code(
        "code", tokens=tokens, hypothesis=hypothesis, metric=metric, base=base, data=data, draft=draft, fault=fault
    )


def choose_tool(model: ChatModel, message: str, notes: list[str], done: list[str], tools: list[str]) -> str | None:
    schema = create_model("Choice", tool=_one_of(tools))
    reply: Any = model.ask(schema, "tool", tokens=20, message=message, notes=notes, done=done, tools=tools)
    return reply.tool if reply else None


def stand_alone(model: ChatModel, message: str, memory: str) -> str | None:
    return _sentence(model.ask(Sentence, "stand_alone", tokens=80, message=message, memory=memory))


def summarize(model: ChatModel, memory: str) -> str | None:
    return _sentence(model.ask(Sentence, "summarize", tokens=120, memory=memory))
