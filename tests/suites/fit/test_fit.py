import json
import random
import re

import pytest
from fake_server import FakeServer

import knowsim
from knowsim._learner.checks import speech_act
from knowsim._learner.personas import load_personas
from knowsim._learner.personas.small import _cut
from knowsim._suites.fit.distance import classifier_auc


@pytest.fixture
def chats(tmp_path):
    """Terse people who answer a question, and ask one otherwise."""
    rng, lines = random.Random(0), []
    for _ in range(40):
        messages = [{"role": "user", "content": "Help with zanzibar sums"}]
        for _ in range(4):
            asks = rng.random() < 0.5
            said = ("maybe" if asks else "why") + " zanzibar" * rng.randint(2, 5)
            messages += [{"role": "assistant", "content": "What next?" if asks else "Add them."}]
            messages += [{"role": "user", "content": said}]
        lines.append(json.dumps({"messages": [*messages, {"role": "assistant", "content": "Right."}]}))
    (tmp_path / "chats.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "chats.jsonl"


def obedient(request):
    brief = request["messages"][-1]["content"]
    start = "Maybe" if "Try to reason" in brief else "Why"
    return start + " Thing" * (int(re.search(r"about (\d+) words", brief)[1]) - 1) + "."


def test_fitting_learns_length_moves_style_and_persistence_and_copies_no_text(command, chats, tmp_path):
    assert command("fit", chats, "--samples", "0", "--save", "crowd.yaml").status == 0
    personas = load_personas(["crowd.yaml"])
    assert list(personas) == ["crowd-1", "crowd-2", "crowd-3"]
    for persona in personas.values():
        assert set(persona.words) <= {3, 4, 5, 6}
        assert min(persona.moves_after["question"].attempt, persona.moves.ask) > 0.9
        assert (persona.leaves, persona.lowercase, persona.unpunctuated) == (0.2, 1, 1)
        assert persona.shows_confusion == 0
    assert "zanzibar" not in (tmp_path / "crowd.yaml").read_text(encoding="utf-8")
    command("fit", chats, "--samples", "0", "--save", "quoted.yaml", "--quote", "2")
    assert (tmp_path / "quoted.yaml").read_text(encoding="utf-8").count("zanzibar\n") == 6


def test_the_fitted_file_drives_a_run(command, chats):
    knowsim.fit(chats, "crowd.yaml", samples=0)
    run = knowsim.run(
        topics="seasons", personas="crowd.yaml", user="control:scripted", assistants="control:vague"
    )
    episodes = list(run.episodes())
    assert len(episodes) == 9
    assert "user_left" in {episode.details["stop_reason"] for episode in episodes}
    assert all(
        episode.messages[0]["content"].startswith("Why is it warmer in summer?") for episode in episodes
    )


def test_distance_from_held_out_people_falls_after_fitting(command, chats):
    with FakeServer(obedient) as server:
        result = command("fit", chats, "--user", server.spec(), "--json")
    before, after, people = (result.json()["distance"][stage] for stage in ("before", "after", "people"))
    assert (result.status, before["messages"], after["messages"]) == (0, 48, 48)
    assert max(after["length"], people["length"]) < 0.2 < 2 < before["length"]
    assert after["moves"] < 0.2


def test_the_classifier_is_at_chance_only_when_the_messages_are_alike():
    rng, people = random.Random(1), [str(number % 10) for number in range(100)]
    one, other = (
        [" ".join(rng.choices(["why", "so", "this", "sum"], k=5)) for _ in people] for _ in range(2)
    )
    assert classifier_auc(one, other, people) == pytest.approx(0.5, abs=0.15)
    assert classifier_auc([text.upper() for text in one], other, people) == 1


def test_exported_turns_teach_the_users_part(command, chats, tmp_path):
    command("fit", chats, "--samples", "0", "--export-turns", "turns.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "turns.jsonl").read_text(encoding="utf-8").splitlines()]
    assert len(rows) == 160
    assert [message["role"] for message in rows[0]["prompt"]] == ["user", "assistant", "user"]
    assert all("zanzibar" in row["completion"][0]["content"] for row in rows)


def test_an_edited_persona_file_is_never_overwritten(command, chats, tmp_path):
    (tmp_path / "fitted.yaml").write_text("manner: mine", encoding="utf-8")
    assert command("fit", chats, "--samples", "0").status == 2
    assert (tmp_path / "fitted.yaml").read_text(encoding="utf-8") == "manner: mine"


def test_too_few_conversations_are_refused(command, chats):
    chats.write_text(chats.read_text(encoding="utf-8").splitlines()[0], encoding="utf-8")
    result = command("fit", chats)
    assert (result.status, "chats.jsonl: fitting needs at least 4" in result.err) == (2, True)


def test_both_published_sets_fit(shared_data, tmp_path):
    for source in (shared_data / "halie", *(shared_data / "simulatorarena").glob("*.json")):
        knowsim.fit(source, tmp_path / f"{source.stem}.yaml", samples=0)
        terse, _, wordy = load_personas([tmp_path / f"{source.stem}.yaml"]).values()
        assert terse.words[10] < wordy.words[10] < 30


@pytest.mark.parametrize(
    ("text", "act"),
    [
        ("I don’t understand the last step", "confused"),
        ("I already know that.", "know_already"),
        ("ok thanks", "acknowledge"),
        ("what were the notes", "ask"),
        ("Is it 4/25?", "attempt"),
        ("12?", "attempt"),
    ],
)
def test_speech_acts(text, act):
    assert speech_act(text) == act


def test_a_small_models_message_is_cut_at_a_pause_near_its_length():
    assert (
        _cut("Why is the axis tilted, and what keeps it that way all year?", 6) == "Why is the axis tilted?"
    )
    assert _cut("Why is that?", 6) == "Why is that?"


def test_no_spelling_of_a_path_overwrites_a_file(command, chats, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "mine.yaml").write_text("manner: mine", encoding="utf-8")
    before = chats.read_bytes()
    assert command("fit", chats, "--samples", "0", "--save", "~/mine.yaml").status == 2
    assert command("fit", chats, "--samples", "0", "--export-turns", "~/chats.jsonl").status == 2
    assert (chats.read_bytes(), (tmp_path / "mine.yaml").read_bytes()) == (before, b"manner: mine")


def test_a_file_given_twice_counts_once(command, chats, tmp_path):
    command("fit", chats, "chats.jsonl", "--samples", "0", "--export-turns", "turns.jsonl")
    assert len((tmp_path / "turns.jsonl").read_text(encoding="utf-8").splitlines()) == 160
