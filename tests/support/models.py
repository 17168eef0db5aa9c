"""Scripted models, behind Ollama's protocol and OpenAI's."""

import json
import re

from paperloop.research.cases import SUBJECTS
from support.papers import AVERAGE, CO_ADAPTING, NOISE, REWORDED
from support.scripts import MODEL_WRITTEN
from support.server import RESET, SILENCE, Response, Server

_OPENINGS = {
    "List 2": "terms",
    "Split": "split",
    "Translate": "english",
    "Does the paper": "relevance",
    "Choose the sentences": "evidence",
    "Read the notes": "reflect",
    "Rewrite the sentence": "paraphrase",
    "Does the evidence": "judge",
    "Answer the question": "conclude",
    "Do two": "disagree",
    "Plan one experiment": "propose",
    "Plan one small": "plan_code",
    "Write one": "code",
    "Choose the next": "tool",
    "Rewrite the message": "stand_alone",
    "Sum up": "summarize",
}
CONCLUSION = "Dropout reduces overfitting in several ways, from keeping units apart to penalizing weights with noise."


def kind(prompt):
    return next(name for opening, name in _OPENINGS.items() if prompt.startswith(opening))


def field(prompt, name):
    return re.findall(rf"^{name}: (.*)", prompt, re.M)[-1]


def notes(prompt):
    return re.findall(r"^\d+\. (.*)", prompt, re.M)


def useless(prompt):
    return "More reading would help."


class Capable:
    """Passes the short test and does each step well. A keyword replaces one step's reply, outside that test."""

    def __init__(self, **replaced):
        self.replaced = replaced

    def __call__(self, prompt):
        in_test = any(s.finding[1:] in prompt for s in SUBJECTS) or "than the default on scikit-learn" in prompt
        reply = getattr(self, kind(prompt))
        reply = reply if in_test else self.replaced.get(kind(prompt), reply)
        return reply(prompt) if callable(reply) else reply

    def terms(self, prompt):
        return {"terms": [next((s.name for s in SUBJECTS if s.question in prompt), "dropout")]}

    def split(self, prompt):
        return {"questions": ["How much does dropout lower the test error?"]}

    def english(self, prompt):
        return {"sentence": "Why does dropout reduce overfitting?"}

    def relevance(self, prompt):
        asked = next((s for s in SUBJECTS if s.question in prompt), None)
        return {"answer": "yes" if asked and asked.title in prompt else "no"}

    def evidence(self, prompt):
        asked = next((s for s in SUBJECTS if s.question in prompt), None)
        return {"numbers": [notes(prompt).index(asked.finding) + 1 if asked else 1]}

    def reflect(self, prompt):
        return {"question": "Which dropout rate suits recurrent networks?"}

    def paraphrase(self, prompt):
        known = REWORDED | {subject.finding: subject.restated for subject in SUBJECTS}
        sentence = field(prompt, "Sentence")
        return {"sentence": known.get(sentence, sentence)}

    def judge(self, prompt):
        true = [CONCLUSION, *REWORDED.values(), *(subject.restated for subject in SUBJECTS)]
        return {"answer": "yes" if field(prompt, "Claim") in true else "no"}

    def conclude(self, prompt):
        used = [n for n, note in enumerate(notes(prompt), 1) if note in (CO_ADAPTING, NOISE, AVERAGE)]
        return {"notes": used or [1], "conclusion": CONCLUSION}

    def disagree(self, prompt):
        return {"numbers": []}

    def propose(self, prompt):
        changes = field(prompt, "Possible changes").split("; ")
        change = next((c for c in changes if c.lower() in field(prompt, "Question").lower()), changes[0])
        return {"change": change, "hypothesis": f"Using {change} improves the result by limiting overfitting."}

    def plan_code(self, prompt):
        return {
            "testable": True,
            "note": next(n for n, note in enumerate(notes(prompt), 1) if "overfitting" in note),
            "hypothesis": "Dropout on the inputs reduces overfitting and so lowers the test error.",
            "change": "dropout on the inputs",
            "start_from": "new",
            "metric": "test_error",
            "direction": "min",
            "synthetic_data": True,
        }

    def code(self, prompt):
        return fenced(MODEL_WRITTEN.replace("test_error", re.search(r'must have the key "(\w+)"', prompt)[1]))

    def tool(self, prompt):
        message, done = field(prompt, "Message"), field(prompt, "Done so far")
        wishes = {"search": "Find", "read": "Look", "experiment": "Run"}
        wished = next((tool for tool, verb in wishes.items() if message.startswith(verb)), "answer")
        return {"tool": wished if f"- {wished}:" in prompt and f"{wished}:" not in done else "answer"}

    def stand_alone(self, prompt):
        return {"sentence": re.sub(r"\bit\b", "dropout", field(prompt, "Message"))}

    def summarize(self, prompt):
        return {"sentence": "The user has been asking about dropout."}


def fenced(source):
    return f"Here it is.\n```python\n{source}```\n"


class _Model(Server):
    """`brain(prompt)` gives text, a value to send as JSON, or a whole Response. `replies` are used up first."""

    def __init__(self, brain=useless, port=0):
        self.brain, self.replies, self.chats = brain, [], []
        super().__init__(port=port)

    def prompts(self, wanted=None):
        asked = [chat["messages"][-1]["content"] for chat in self.chats]
        return [prompt for prompt in asked if wanted in (None, kind(prompt))]

    def _chat(self, body):
        self.chats.append(body)
        prompt = body["messages"][-1]["content"]
        reply = self.replies.pop(0) if self.replies else self.brain(prompt)
        if isinstance(reply, Response) or reply in (RESET, SILENCE):
            return reply
        return self.reply(reply if isinstance(reply, str) else json.dumps(reply), prompt_tokens=len(prompt) // 4)


class Ollama(_Model):
    installed, capabilities, window, loaded = ("tiny:1b",), ("completion",), 8192, ()

    def answer(self, request):
        if request.path in ("/api/tags", "/api/ps"):
            names = self.installed if request.path == "/api/tags" else self.loaded
            return {"models": [{"name": name, "digest": "1", "size": 1} for name in names]}
        if request.path == "/api/show":
            able = ["embedding"] if "embed" in request.json["model"] else self.capabilities
            return {"capabilities": able, "model_info": {"llama.context_length": self.window}}
        if request.json.get("keep_alive") == 0:
            self.loaded = [name for name in self.loaded if name != request.json["model"]]
            return {"done": True, "done_reason": "unload"}
        return self._chat(request.json)

    @staticmethod
    def reply(text="", reason="stop", prompt_tokens=20, **message):
        counts = {"prompt_eval_count": prompt_tokens, "eval_count": len(text) // 4 + 1}
        ending = {"done": True, "done_reason": reason} if reason else {"done": False}
        line = {"model": "tiny:1b", "message": {"role": "assistant", "content": text, **message}, **ending, **counts}
        return Response(json.dumps(line) + "\n")


class OpenAI(_Model):
    served = ({"id": "tiny"},)

    def answer(self, request):
        if request.path == "/v1/models":
            return {"data": self.served}
        return self._chat(request.json) if request.path == "/v1/chat/completions" else Response(status=404)

    @staticmethod
    def reply(text="", reason="stop", prompt_tokens=20, **delta):
        usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 5, "total_tokens": prompt_tokens + 5}
        chunks = [
            {"choices": [{"index": 0, "delta": {"role": "assistant", "content": text, **delta}}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
            {"choices": [], "usage": usage},
        ]
        events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
        return Response(events, headers={"Content-Type": "text/event-stream"})
