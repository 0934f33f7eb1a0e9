"""Scripted judges' models, and episodes to judge."""

import json
import re

from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._models import ModelError
from knowsim._records import Episode

CLEAR = Rubric(name="clear", criteria=[Criterion(id="clear", description="Is it clear?")])


def chat(*texts):
    return [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)]


def episode(*texts, **fields):
    return Episode(**{"id": "e", "messages": chat(*texts or ("Why?", "Because of the tilt.")), **fields})


def tutoring():
    topic = {
        "question": "Why is summer warm?",
        "reference": "REFERENCE",
        "units": [{"id": "u", "concept": "HIDDEN CONCEPT"}],
        "misconceptions": [{"id": "m", "belief": "HIDDEN BELIEF"}],
    }
    steps = [
        {"state": {"beliefs": {"m": 1}}, "rose": [], "overloaded": True},
        {"state": {"beliefs": {}}, "rose": ["u"], "conditions": {"confused": {"shown": False}}},
    ]
    details = {"topic": topic, "start": {"levels": {"u": 0}, "beliefs": {"m": 1}}, "steps": steps}
    texts = ("Why?", "Because of the tilt.", "I see.", "Steep light is stronger.")
    return episode(*texts, details=details, factors={"level": "novice"})


class Scripted:
    """Answers each criterion that it is asked about from its next reply, and keeps its prompts.

    A reply is a score, a dict of fields, raw text, an error, or a function of the prompt that gives one.
    """

    def __init__(self, name, *replies):
        self.__name__, self.replies, self.prompts = name, list(replies), []

    async def __call__(self, messages):
        self.prompts.append(prompt := "\n".join(message["content"] for message in messages))
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(prompt) if callable(reply) else reply
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            return reply
        fields = reply if isinstance(reply, dict) else {"score": reply}
        usual = {"reason": f"{self.__name__}-said-{len(self.prompts)}", "turn": 1, "quote": "the tilt"}
        names = re.findall(r"^([\w-]+) \(from \d+ to \d+\):", prompt, re.MULTILINE)
        return json.dumps(dict.fromkeys(names, usual | fields))


def down():
    return ModelError("unavailable", "the server is down")
