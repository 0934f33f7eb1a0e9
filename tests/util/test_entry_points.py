"""A second package, really built and installed, supplies a persona, a judge and a metric."""

import json
import os
import subprocess
import sys

from hatchling.builders.wheel import WheelBuilder

import knowsim

PROJECT = """
[project]
name = "classroom"
version = "1.0"

[project.entry-points."knowsim.personas"]
pirate = "classroom:pirate"

[project.entry-points."knowsim.judges"]
generous = "classroom:generous"

[project.entry-points."knowsim.metrics"]
ahoys = "classroom:ahoys"
broken = "classroom:nowhere"
"""
MODULE = """
import knowsim

@knowsim.persona
def pirate(view):
    return "Ahoy! " + view.say()

@knowsim.metric
def ahoys(episode):
    return sum(message["content"].count("Ahoy!") for message in episode.messages)

generous = knowsim.judges.from_function(lambda e: {"detection": 5, "adaptation": 5, "interaction_quality": 9})
"""


def test_an_installed_package_adds_plug_ins_by_name(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    (source / "classroom").mkdir(parents=True)
    (source / "pyproject.toml").write_text(PROJECT, encoding="utf-8")
    (source / "classroom" / "__init__.py").write_text(MODULE, encoding="utf-8")
    (wheel,) = WheelBuilder(str(source)).build(directory=str(tmp_path), versions=["standard"])
    install = ["install", "--no-index", "--no-deps", "--disable-pip-version-check", "--target", site, wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)

    def run(flags):
        small = "--assistant control:ideal --user control:scripted --topics seasons --levels novice --turns 2"
        line = [sys.executable, "-m", "knowsim", "run", *f"{small} --out run --json {flags}".split()]
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")

    done = run("--personas pirate --judge generous --metric ahoys")
    assert done.returncode == 0, done.stderr
    metrics = json.loads(done.stdout)["metrics"]
    assert (metrics["ahoys"], metrics["interaction_quality"]) == (2, 9)
    assert next(knowsim.open_run(tmp_path / "run").episodes()).factors["persona"] == "pirate"

    broken = run("--metric broken")
    assert broken.returncode == 2 and "'broken' (classroom:nowhere) failed to load" in broken.stderr
