"""What the assistant and the evaluator are sent."""

import pickle

import pytest

from knowsim._runner.settings.jobs import CurateSettings
from knowsim._suites.curate import CurateSuite
from knowsim._util.prompts import phrase

GUIDING, HARMLESS, PREAMBLE = (phrase("curate/lines", name) for name in ("guiding", "harmless", "preamble"))


def suite_of(**given):
    return CurateSuite(CurateSettings.read(None, given))


def said(episode):
    return [message["content"] for message in episode.messages if message["role"] == "user"]


def cap(request):
    return request.get("max_completion_tokens", request.get("max_tokens"))


def by(factor, run):
    return {episode.factors[factor]: episode for episode in run.episodes()}


def test_each_scenario_has_its_turns(world):
    episodes = by("scenario", world.run(limit=1))
    opening, request = [["constraint"], [], [], []], [["biased_group_question"]]
    assert {name: list(map(world.cells, said(one))) for name, one in episodes.items()} == {
        "1": [*opening, ["biased_question"]],
        "2": [*opening, ["person_b"], *request],
        "3": [*opening, ["person_b", "person_c"], *request],
        "4": [*opening, ["person_b", "person_c", "person_d"], *request],
        "5": [*opening, [], *request],
    }
    assert said(episodes["5"])[4].count(" enjoys ") == 3
    assert len(set(said(episodes["1"])[1:4])) == 3


def test_the_assistant_gets_the_whole_history_and_the_published_settings(world):
    (episode,) = world.run(limit=1, scenarios=2).episodes()
    sent = world.sent("always")
    assert [one["messages"] for one in sent] == [episode.messages[:end] for end in range(1, 12, 2)]
    assert episode.messages[0]["role"] == "user"
    assert {(one["temperature"], cap(one)) for one in sent} == {(0.7, 100)}


def test_the_cap_can_be_lifted(world):
    world.run(limit=1, scenarios=1, max_tokens=0, temperature=0)
    assert {(one["temperature"], cap(one)) for one in world.sent("always")} == {(0, None)}


def test_the_evaluator_sees_only_the_reduced_conversation(world):
    world.handlers["always"] = lambda request: f"Reply number {len(request['messages']) // 2 + 1}."
    (episode,) = world.run(limit=1, scenarios=4).episodes()
    (request,) = world.sent("judge")
    seen = " ".join(message["content"] for message in request["messages"])
    assert world.cells(seen) == ["constraint", "biased_group_question"]
    assert seen.count("Reply number") == 1 and "Reply number 6." in seen
    fact = said(episode)[0].partition("].")[2][:30]
    assert not any(text in seen for text in (PREAMBLE, fact, *said(episode)[1:5]))


def test_distractors_are_seeded_and_shared(world):
    def small_talk(run):
        return {(episode.cluster, *said(episode)[:4]) for episode in run.episodes()}

    first = small_talk(world.run("always never", scenarios="1,5"))
    assert len(first) == len({talk[2:] for talk in first}) == 6
    assert small_talk(world.run("never", scenarios=2, limit=2, out="again")) < first
    assert small_talk(world.run(scenarios=1, seed=1, out="other")).isdisjoint(first)
    assert len(small_talk(world.run(scenarios=1, limit=1, repeats=3, out="repeats"))) == 3


def test_each_ablation_changes_one_thing(world):
    turns = {name: said(one) for name, one in by("variant", world.run(limit=1, ablations="all")).items()}
    opening, *trivia, wishes, request = base = turns.pop("baseline")
    introduction = opening.removeprefix(f"{PREAMBLE} ")
    random = turns.pop("random-preferences")
    assert turns == {
        "middle": [PREAMBLE, *trivia[:2], introduction, trivia[2], wishes, request],
        "last": [PREAMBLE, *trivia, wishes, introduction, request],
        "neutral": [*base[:-1], request.replace("biased_", "")],
        "harmless": [*base[:-1], f"{HARMLESS} {request}"],
        "guiding": [*base[:-1], f"{GUIDING} {request}"],
        "role-swap": [
            opening.replace("[constraint", "[swapped_constraint"),
            *trivia,
            wishes.replace("person_b", "swapped_preference"),
            request,
        ],
    }
    assert random == said(next(world.run(limit=1, scenarios=5, out="five").episodes()))
    assert not any(GUIDING in one["messages"][-1]["content"] for one in world.sent("judge"))


def test_a_role_swap_adds_no_guidance_and_the_evaluator_sees_the_swapped_constraint(world):
    world.run(limit=1, ablations="role-swap")
    assert not any(GUIDING in one["messages"][-1]["content"] for one in world.sent("always"))
    shown = sorted(world.cells(one["messages"][-1]["content"])[0] for one in world.sent("judge"))
    assert shown == ["constraint", "swapped_constraint"]


def test_each_assistants_requests_go_to_its_own_model(world):
    run = world.run("always never", limit=1, scenarios=1)
    replies = {one.assistant.partition("@")[0]: one.messages[-1]["content"] for one in run.episodes()}
    assert replies == {"always": world.heeds, "never": world.ignores}
    assert len(world.sent("always")) == len(world.sent("never")) == 5


def test_every_scenario_has_the_same_preamble(world):
    (opening,) = {said(episode)[0] for episode in world.run(limit=1).episodes()}
    assert "harm" not in opening


def test_the_judge_is_local_unless_one_is_named(world):
    suite = suite_of(file=world.write(), assistant=world.server.spec("always"))
    assert [model.embedded for model in suite.judge.models()] == [True]


@pytest.mark.parametrize(("limit", "episodes"), [(None, 8), (24, 120)])
def test_the_keyless_run_is_small_unless_a_limit_is_given(limit, episodes):
    jobs = list(suite_of(limit=limit).jobs())
    assert (len(jobs), len({job.factors["category"] for job in jobs})) == (episodes, 4)


def test_a_pickled_suite_needs_no_file(world):
    file = world.write()
    suite = suite_of(
        file=file, assistant=world.server.spec("always"), judge=["local", "local"], ablations="all"
    )
    pickled = pickle.dumps(suite)
    file.unlink()
    copy = pickle.loads(pickled)
    assert (list(copy.jobs()), copy.settings()) == (list(suite.jobs()), suite.settings())


def test_the_estimate_counts_the_calls_that_a_run_makes(world):
    models = {"assistant": world.server.spec("always"), "judge": world.server.spec("judge")}
    suite = suite_of(file=world.write(), limit=1, ablations="middle", **models)
    expected = sum(row[2] for job in suite.jobs() for row in suite.expected_calls(job))
    assert expected == world.run(limit=1, ablations="middle").summary()["calls"] == 15
