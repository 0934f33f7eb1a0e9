"""Static HTML for notebooks: no script, and styles that reach nothing outside the fragment."""

from markupsafe import Markup

from knowsim._learner.knowledge import Topic
from knowsim._records import Episode
from knowsim._report.concepts import concept_map
from knowsim._report.conversation import conversation
from knowsim._report.overview import headline
from knowsim._report.pages import asset, render
from knowsim._report.snapshot import Snapshot
from knowsim._runner import Run


def run_html(run: Run) -> str:
    """The verdict and the ranking, overall and by the suite's first factor."""
    return _fragment("run", headline(Snapshot(run.folder)))


def episode_html(episode: Episode) -> str:
    """The transcript with what each turn did, the learner's last state, and the verdicts."""
    return _fragment("episode", conversation(episode))


def topic_html(topic: Topic) -> str:
    """The question, the concept graph and the misconceptions."""
    return _fragment("topic", {"topic": topic, "map": concept_map(topic)})


def _fragment(kind: str, view: object) -> str:
    return str(render("fragment.html", kind=kind, view=view, style=Markup(asset("parts.css"))))
