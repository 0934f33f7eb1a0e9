from statistics import fmean

import pytest
from fake_server import FakeServer, in_order
from scripted_roles import REPLY as SCRIPTED_REPLY
from scripted_roles import any_role

import knowsim
from knowsim._learner.analysts import analyse
from knowsim._learner.personas import utterance_fault
from knowsim._suites.replay.sources import read_recordings
from knowsim._util.sync import run_sync

SEASONS = knowsim.load_topic("seasons")
REPLY = "No. We are closest in January, so it cannot be distance."
EXCHANGE = [{"role": "user", "content": "Is it distance?"}, {"role": "assistant", "content": REPLY}]
UNTOUCHED = {"distance": {"label": "not_addressed"}}


def labels_from(*replies, exchange=EXCHANGE):
    with FakeServer(in_order(*replies)) as server:
        model = knowsim.load_model(server.spec(), attempts=2)
        return run_sync(analyse(model, SEASONS, ["distance"], exchange))


def refuting(quote):
    return {"units": [], "beliefs": {"distance": {"label": "refuted", "quote": quote}}}


def test_a_refutation_counts_only_with_a_quote_from_the_reply():
    assert labels_from(refuting("closest in January")).beliefs == {"distance": "refuted"}
    assert labels_from(refuting("made up"), refuting("closest in January")).beliefs == {"distance": "refuted"}
    unbacked = labels_from(refuting("made up"))
    assert unbacked.beliefs == {"distance": "contradicted"}
    assert "no quote" in unbacked.notes[0]


@pytest.mark.parametrize(
    "reply",
    [
        {},
        "Sorry.",
        {"units": []},
        {"units": [], "beliefs": {}},
        {"units": [{"id": "gravity", "teaching": "shallow", "attempt": "none"}], "beliefs": UNTOUCHED},
    ],
)
def test_a_failed_analysis_is_an_error_and_never_a_turn_that_taught_nothing(reply):
    with pytest.raises(knowsim.ModelError):
        labels_from(reply)


ALL_UNTOUCHED = {wrong.id: {"label": "not_addressed"} for wrong in SEASONS.misconceptions}
OTHER = SEASONS.misconceptions[-1].id


def test_beliefs_that_are_not_held_are_labelled_too_and_none_may_be_skipped():
    beliefs = ALL_UNTOUCHED | {OTHER: {"label": "refuted", "quote": "closest in January"}}
    labels = labels_from({"units": [], "beliefs": beliefs, "voiced": ["distance"], "asked": None})
    assert (labels.beliefs, labels.voiced, labels.asked) == ({OTHER: "refuted"}, ["distance"], None)
    with pytest.raises(knowsim.ModelError, match=f"no label for .*{OTHER}"):
        labels_from({"units": [], "beliefs": UNTOUCHED, "asked": None})


def test_the_analyst_is_not_told_which_beliefs_are_held():
    with FakeServer(in_order({"units": [], "beliefs": UNTOUCHED})) as server:
        for held in ([], ["distance"]):
            run_sync(analyse(knowsim.load_model(server.spec()), SEASONS, held, EXCHANGE))
    assert server.requests[0]["messages"] == server.requests[1]["messages"]


@pytest.mark.parametrize(
    ("reply", "quote", "kept"),
    [
        ("Piénsalo. ¿Por qué es invierno en Chile en julio?", "¿Por qué es invierno", "¿Por qué es invierno"),
        ("생각해 보세요. 호주는 왜 7월에 겨울일까요?", "Is it the tilt?", "호주는 왜 7월에 겨울일까요?"),
        ("It is the tilt.", "Is it the tilt?", None),
    ],
)
def test_what_was_asked_is_given_only_in_the_replys_own_words(reply, quote, kept):
    asked = {"quote": quote, "unit": "tilt", "belief": "distance"}
    exchange = [EXCHANGE[0], {"role": "assistant", "content": reply}]
    found = labels_from({"units": [], "beliefs": ALL_UNTOUCHED, "asked": asked}, exchange=exchange).asked
    assert (found and found.model_dump()) == (kept and asked | {"quote": kept})


def test_a_unit_that_is_both_explained_and_got_wrong_is_wrong():
    rows = [{"id": "tilt", "teaching": t, "attempt": "none"} for t in ("wrong", "well_explained")]
    assert labels_from({"units": rows, "beliefs": UNTOUCHED}).teaching == {"tilt": "wrong"}


def test_a_unit_listed_twice_keeps_its_stronger_labels():
    rows = [("well_explained", "none"), ("shallow", "reasoning"), ("not_mentioned", "none")]
    labels = labels_from(
        {"units": [{"id": "orbit", "teaching": t, "attempt": a} for t, a in rows], "beliefs": UNTOUCHED}
    )
    assert (labels.teaching, labels.attempts) == ({"orbit": "well_explained"}, {"orbit": "reasoning"})


def shared_start(one, other):
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))


def test_prompts_are_half_the_published_size_and_mostly_a_prefix_of_the_call_before(shared_data):
    for recording in read_recordings(shared_data / "knowsim_paper" / "recorded"):
        utterances, replies = (iter([m["content"] for m in recording.messages[first::2]]) for first in (0, 1))

        def recorded(request, utterances=utterances, unit_ids=recording.topic.order):
            if request["model"] != "user":
                return any_role(request)
            # Four recorded utterances name unit ids, and would be asked again.
            return "." * len(said) if utterance_fault(said := next(utterances), unit_ids) else said

        with FakeServer(recorded) as server:
            knowsim.tutoring_graph(
                user=server.spec("user"),
                analyst=server.spec("analyst"),
                assistant=lambda messages, replies=replies: next(replies),
                judge="none",
                probe=False,
                early_stop=False,
            ).invoke({"topic": recording.topic, "levels": dict(recording.start.levels)})
        sizes, fresh = [], []
        for role in ("user", "analyst"):
            sent = [
                "".join(m["content"] for m in one["messages"])
                for one in server.requests
                if one["model"] == role
            ]
            assert len(sent) == 15
            sizes.append(fmean(map(len, sent)))
            pairs = zip(["", *sent], sent, strict=False)
            fresh.append(fmean(len(now) - shared_start(before, now) for before, now in pairs))
        print(recording.id, round(sum(sizes)), round(sum(fresh)))
        assert sum(sizes) <= 52_300 / 2
        assert sum(fresh) <= 8_000


def test_a_quote_too_short_to_give_a_reason_backs_nothing():
    assert labels_from(refuting("a")).beliefs == {"distance": "contradicted"}


def test_a_belief_with_any_id_gets_its_label():
    wrong = SEASONS.misconception("distance").model_copy(update={"id": "_model config/1"})
    topic = SEASONS.model_copy(update={"misconceptions": [wrong]})
    with FakeServer(any_role) as server:
        exchange = [EXCHANGE[0], {"role": "assistant", "content": SCRIPTED_REPLY}]
        labels = run_sync(analyse(knowsim.load_model(server.spec()), topic, [wrong.id], exchange))
    assert labels.beliefs == {wrong.id: "refuted"}


def test_a_blank_reply_teaches_nothing_whatever_the_analyst_says():
    units = [{"id": "tilt", "teaching": "well_explained", "attempt": "reasoning"}]
    exchange = [EXCHANGE[0], {"role": "assistant", "content": ""}]
    labels = labels_from({"units": units, "beliefs": UNTOUCHED}, exchange=exchange)
    assert (labels.teaching, labels.attempts) == ({}, {"tilt": "reasoning"})


def test_the_papers_analyst_must_write_a_row_for_every_unit():
    rows = [{"id": unit, "teaching": "shallow", "attempt": "none"} for unit in SEASONS.order]
    with FakeServer(in_order({"units": rows[1:]}, {"units": rows})) as server:
        labels = run_sync(analyse(knowsim.load_model(server.spec()), SEASONS, [], EXCHANGE, every_unit=True))
    assert tuple(labels.teaching) == SEASONS.order
    assert f"no row for {SEASONS.order[0]}" in server.requests[1]["messages"][-1]["content"]
