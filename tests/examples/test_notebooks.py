"""The notebooks run from top to bottom in a real kernel, against a scripted server."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from fake_server import FakeServer
from nbclient import NotebookClient
from scripted_roles import any_role

import knowsim

FOLDER = Path(__file__).parents[2] / "notebooks"
SHOWN = {
    "01_quick_start": ["on delivery_calibration", "novice", "<svg"],
    "02_custom_graph_and_persona": ["The axis leans", "walked_out", "proud"],
    "03_debate_and_rubric_evolution": ["teacher", "held_out", "A sneer puts a learner off"],
    "04_published_conversations": ["yjo2lee/knowsim", "not the published data", "less capacity"],
    "05_iqa_and_curate": ["Printable", "The axis leans", "difference.mean"],
}


def execute(name, folder, **variables):
    """Everything that the notebook displayed, as one text."""
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    environment = {key: value for key, value in os.environ.items() if key != "KNOWSIM_RECORDS"}
    environment |= {"IPYTHONDIR": str(folder / "ipython"), "TMPDIR": str(folder), **variables}
    NotebookClient(notebook, timeout=300).execute(cwd=str(folder), env=environment)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    # IPython reports a display method that raises as an output, and carries on.
    assert not [output for output in outputs if output.output_type == "error"]
    return "".join(
        output.get("text") or output.data.get("text/html") or output.data["text/plain"] for output in outputs
    )


@pytest.mark.parametrize("name", SHOWN)
def test_a_notebook_runs_and_shows_its_results(name, tmp_path):
    with FakeServer(any_role) as server:
        shown = execute(name, tmp_path, KNOWSIM_MODEL=server.spec())
    assert [text for text in SHOWN[name] if text not in shown] == []
    assert bool(server.requests) == (name != "04_published_conversations")
    for saved in tmp_path.rglob("run.sqlite"):
        counts = knowsim.open_run(saved).summary()["episodes"]
        assert counts["complete"] and not counts["failed"]


def test_the_published_records_are_replayed_when_they_are_there(tmp_path, shared_data):
    records = shared_data / "knowsim_paper" / "recorded"
    shown = execute("04_published_conversations", tmp_path, KNOWSIM_RECORDS=str(records))
    assert "not the published data" not in shown
    assert [row["id"] in shown for row in knowsim.replay(records)] == [True] * 4


def test_every_notebook_is_tested_and_saved_with_its_outputs():
    assert sorted(path.stem for path in FOLDER.glob("*.ipynb")) == sorted(SHOWN)
    for path in FOLDER.glob("*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        code = [cell for cell in notebook.cells if cell.cell_type == "code"]
        assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
        assert not [output for cell in code for output in cell.outputs if output.output_type == "error"]
        assert not re.search("/(tmp|home|root|Users)/", path.read_text("utf-8"))


def test_runs_episodes_and_topics_display_with_users_text_escaped(tmp_path):
    run = knowsim.run(
        assistants=lambda messages: "<script>alert(1)</script> tilt",
        **{"user": "control:scripted", "analyst": "control:exact", "probe": False},
        **{"topics": "seasons", "levels": "novice", "turns": 1, "out": tmp_path, "progress": False},
    )
    episode = next(run.episodes())._repr_html_()
    assert "&lt;script&gt;" in episode and "<script" not in episode
    assert "novice" in run._repr_html_()
    assert "<svg" in knowsim.load_topic("seasons")._repr_html_()
