"""Templates and assets. A page carries its own styles and scripts, and its policy allows nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from knowsim._learner.knowledge.state import LEVEL_NAMES
from knowsim._report.conversation import cue_of
from knowsim._report.names import shortened, words
from knowsim._runner.standing import is_level
from knowsim._util.display import number
from knowsim._util.hashing import digest

MOST_ROWS = 300
CHARTS = ("vendor/chart.umd.min.js", "charts.js")
_MEANINGS = {
    "delivery_calibration": "How well what was said matched what the learner could take in, and did.",
    "responsiveness": "How much better the replies suited this learner than one of another level.",
    "knowledge_gain": "The share of what was left to learn that was learnt.",
    "cognitive_overload": "The share of each turn's load above the learner's capacity. Lower is better.",
    "targeting": "How well what was said matched what was within the learner's reach.",
}


def _score(value: float | None, name: str) -> str:
    """One episode's. A count is stored as a float, like any metric."""
    is_count = name in ("turns", "queries", "words", "gain_steps") or name.endswith("_turns")
    return number(int(value) if is_count and value is not None and value == int(value) else value)


def _model_name(spec: Any) -> str:
    """Without its address, which could hold a key."""
    return spec.partition("@")[0] if isinstance(spec, str) else str(getattr(spec, "name", "your model"))


def _position(value: float, bounds: Sequence[float]) -> float:
    return round(100 * (value - bounds[0]) / (bounds[1] - bounds[0]), 1) if bounds[1] > bounds[0] else 100


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("knowsim._report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=number,
        score=_score,
        model_name=_model_name,
        words=words,
        position=_position,
        digest=digest,
        cue=cue_of,
        shortened=shortened,
        short="{:.3g}".format,
    )
    environment.tests["level"] = is_level
    environment.globals.update(MOST_ROWS=MOST_ROWS, MEANINGS=_MEANINGS, LEVELS=list(map(words, LEVEL_NAMES)))
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


@cache
def asset(name: str) -> str:
    return (files("knowsim._report") / "assets" / name).read_text(encoding="utf-8")


def render(template: str, **context: Any) -> Markup:
    text = _environment().get_template(template).render(context)
    # A model's reply can hold half a surrogate pair, which no encoding can write.
    return Markup(text.encode("utf-8", "replace").decode("utf-8"))


def page(
    template: str, *, scripts: Sequence[str] = (), styles: Sequence[str] = (), live: bool, **context: Any
) -> Markup:
    """`live` pages come from the viewer, and may talk to it."""
    style = "".join(map(asset, ("parts.css", "page.css", *styles)))
    sources = [asset(name) for name in ("page.js", "conversation.js", *scripts)]
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {' '.join(map(_allowed, sources))}; "
        "img-src data:; base-uri 'none'; "
        + ("connect-src 'self'; form-action 'self'" if live else "form-action 'none'")
    )
    shell = {"style": Markup(style), "scripts": list(map(Markup, sources)), "policy": policy}
    return render(template, live=live, **shell, **context)


@cache
def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode('utf-8')).digest()).decode('ascii')}'"
