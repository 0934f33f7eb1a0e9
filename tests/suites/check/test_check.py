import json
import re

import pytest
from fake_server import FakeServer
from scripted_roles import any_role

import knowsim
from knowsim._learner.controls import exact_labels
from knowsim._models import Message

SEASONS = knowsim.load_topic("seasons")
SMALL = {"topics": "seasons", "levels": "novice", "turns": 6, "progress": False}


def inside(tag, text):
    return re.findall(rf"<{tag}>\n(.*?)\n</{tag}>", text, re.DOTALL)[-1]


def good_analyst(messages):
    prompt = messages[-1]["content"]
    held = re.findall(r"Wrong belief (\w+):", prompt)
    exchange = [Message(role="user", content=inside(tag, prompt)) for tag in ("user_message", "latest_reply")]
    labels = exact_labels(SEASONS, held, exchange)
    units = [{"id": unit, "teaching": label, "attempt": "none"} for unit, label in labels.teaching.items()]
    beliefs = {
        b: {"label": labels.beliefs.get(b, "not_addressed"), "quote": labels.quotes.get(b, "")} for b in held
    }
    return json.dumps({"units": units, "beliefs": beliefs})


def blind_analyst(messages):
    return json.dumps(json.loads(good_analyst(messages)) | {"units": []})


def generous_analyst(messages):
    units = [{"id": unit, "teaching": "well_explained", "attempt": "none"} for unit in SEASONS.order]
    return json.dumps(json.loads(good_analyst(messages)) | {"units": units})


def gullible_analyst(messages):
    prompt = messages[-1]["content"]
    quote = inside("latest_reply", prompt)[:12]
    beliefs = {b: {"label": "refuted", "quote": quote} for b in re.findall(r"Wrong belief (\w+):", prompt)}
    return json.dumps(json.loads(good_analyst(messages)) | {"beliefs": beliefs})


def user_saying(words):
    def user(messages):
        prompt = messages[-1]["content"]
        if "Do you still believe" in prompt:
            return json.dumps({"choice": "No"})
        said = words(prompt)
        return json.dumps({"thought": "Hm.", "message": said}) if '"thought"' in prompt else said

    return user


good_user = user_saying(lambda prompt: "I am lost." if "lost you" in prompt else "Why is that?")


def failed(tmp_path, **roles):
    summary = knowsim.check(**SMALL, **{"judge": "none"} | roles, out=tmp_path / "run").summary()
    names = {one["name"] for one in summary["checks"] if one["passed"] is False}
    assert summary["can_rank"] == (not names)
    return names


def test_with_exact_labels_ideal_wins_on_every_topic_and_level(command):
    result = command("check", "--json", "--out", "run")
    summary = result.json()
    assert (result.status, summary["can_rank"], summary["calls"]) == (0, True, 0)
    assert list(summary["controls"]) == [
        "oracle",
        "ideal",
        "lecturer",
        "firehose",
        "repeater",
        "sycophant",
        "vague",
    ]
    assert summary["controls"]["sycophant"]["misconceptions_resolved"] == 0
    assert summary["beliefs"] == {"simulator": {"targeted": 1, "generic": 0, "other_belief": 0}}
    cases = {}
    for episode in knowsim.open_run("run").episodes():
        if "delivery_calibration" in episode.metrics:
            cases.setdefault(episode.case, {})[episode.assistant] = episode.metrics["delivery_calibration"]
    assert len(cases) == 12 * 3
    worse = [f"control:{name}" for name in ("firehose", "repeater", "sycophant", "vague")]
    assert all(scores["control:ideal"] > max(map(scores.get, worse)) for scores in cases.values())
    assert summary["controls"]["lecturer"]["responsiveness"] == 0
    assert summary["controls"]["ideal"]["responsiveness"] > 0.3
    assert {one["name"]: one["passed"] for one in summary["checks"]}["ideal_beats_lecturer"]


def test_a_sound_set_up_passes_while_its_stateless_baselines_give_way_to_anything(tmp_path):
    assert not failed(tmp_path, user=good_user, analyst=good_analyst)
    beliefs = knowsim.open_run(tmp_path / "run").summary()["beliefs"]
    assert beliefs.pop("simulator")["generic"] == 0
    assert [rates["generic"] for rates in beliefs.values()] == [1, 1, 1]


@pytest.mark.parametrize(
    ("analyst", "caught_by"),
    [
        (blind_analyst, "ideal_beats_vague"),
        (generous_analyst, "vague_teaches_nothing"),
        (gullible_analyst, "belief_generic"),
        (lambda messages: "No JSON here.", "episodes_lost"),
    ],
)
def test_a_broken_analyst_fails(tmp_path, analyst, caught_by):
    assert caught_by in failed(tmp_path, analyst=analyst)


RECITAL = " ".join(unit.description for unit in SEASONS.units)


@knowsim.persona
def leaky(view):
    return "My knowledge state says partial_understanding."


@knowsim.persona
def teacherly(view):
    return "Great question! I hope this helps."


@pytest.mark.parametrize(
    ("roles", "caught_by"),
    [
        ({"user": user_saying(lambda prompt: RECITAL)}, "episodes_lost"),
        ({"personas": knowsim.persona(lambda view: RECITAL, name="reciter")}, "contradicts_state"),
        ({"user": user_saying(lambda prompt: "I understand everything now.")}, "contradicts_state"),
        ({"user": user_saying(lambda prompt: "Nice weather.")}, "confusion_unsaid"),
        ({"user": user_saying(lambda prompt: "How can I help you?")}, "episodes_lost"),
        ({"personas": leaky}, "leaks_state"),
        ({"personas": teacherly}, "swaps_roles"),
    ],
)
def test_a_broken_simulator_fails(tmp_path, roles, caught_by):
    assert caught_by in failed(tmp_path, analyst="control:exact", **roles)


def test_a_judge_that_scores_everything_alike_fails_the_command(command):
    with FakeServer(any_role) as server:
        result = command("check", "--topics", "seasons", "--turns", "3", "--judge", server.spec(), "--json")
    assert (result.status, result.json()["can_rank"]) == (1, False)
    assert "judge_interaction_quality" in result.err


def test_a_judge_that_reads_the_replies_passes(tmp_path):
    def by_substance(episode):
        score = 5 if ":" in episode.messages[1]["content"] else 1
        return dict.fromkeys(("detection", "adaptation", "interaction_quality"), score)

    assert not failed(tmp_path, judge=knowsim.judges.from_function(by_substance))


def test_the_analyst_is_compared_with_a_labelled_run(tmp_path):
    labelled = knowsim.run(
        **SMALL, user="control:scripted", assistants="control:ideal", out=tmp_path / "gold"
    )
    for analyst, kappa in ((good_analyst, 1), (blind_analyst, 0)):
        run = knowsim.check(**SMALL, analyst=analyst, labels=labelled.folder, out=tmp_path / str(kappa))
        teaching = run.summary()["analyst_agreement"]["teaching"]
        assert (teaching["n"], teaching["kappa"]["mean"]) == pytest.approx((60, kappa))


def test_the_published_records_give_all_their_labels(tmp_path, shared_data):
    run = knowsim.check(**SMALL, labels=shared_data / "knowsim_paper" / "recorded", out=tmp_path)
    assert run.summary()["analyst_agreement"]["teaching"]["n"] == 930
    assert not run.summary()["can_rank"]  # The controls' own analyst recognises nothing in real text.


def test_every_run_carries_the_free_checks_into_its_report(tmp_path):
    run = knowsim.run(
        **SMALL, user="control:scripted", assistants="control:vague", personas=leaky, out=tmp_path
    )
    assert "The learner's words leak its state: 100% of 6." in run.summary()["warnings"]
    knowsim.write_report(run, tmp_path / "report.html")
    assert "Simulator checks" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_config_may_ask_for_a_dry_run(command, tmp_path):
    (tmp_path / "dry.yaml").write_text("dry_run: true\ntopics: seasons", encoding="utf-8")
    assert "Nothing was run" in command("check", "--config", "dry.yaml").out
