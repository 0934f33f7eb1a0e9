from langchain_openai import ChatOpenAI
from llama_server import llama_server

import knowsim
from knowsim._records import Store

TOPIC = {
    "id": "ice",
    "question": "Why does ice float?",
    "reference": "Ice is less dense than water.",
    "units": [{"id": "density", "concept": "Density", "description": "Ice is less dense than water."}],
}


def test_the_main_job_runs_on_a_real_server(tmp_path):
    with llama_server(long_prompts=True) as spec:
        name, _, url = spec.partition("@")
        chat = ChatOpenAI(model=name, base_url=url, api_key="none", temperature=0, max_tokens=40)
        settings = {
            "topics": [TOPIC],
            "levels": ["novice"],
            "turns": 2,
            "early_stop": False,
            "assistants": [chat],
            # Asked to play the learner, a model this small repeats its instructions, which is refused.
            "user": "control:scripted",
            "analyst": {"model": spec, "max_tokens": 120, "attempts": 2},
            "judge": "none",
            "out": tmp_path,
            "progress": False,
        }
        assert knowsim.run(max_calls=2, **settings).summary()["episodes"]["pending"] == 1
        run = knowsim.run(**settings)
    summary, (episode,) = run.summary(), run.episodes()
    assert episode.status == "complete", episode.error
    assert [message["role"] for message in episode.messages] == ["user", "assistant"] * 2
    assert (
        TOPIC["question"] in episode.messages[0]["content"]
        and "ice" in episode.messages[1]["content"].lower()
    )
    assert episode.metrics["turns"] == len(episode.details["steps"]) == 2
    assert episode.details["probe"]["levels"]["density"] in range(4)
    usage = {row["role"]: row for row in summary["usage"]}
    calls = {role: row["calls"] for role, row in usage.items()}
    assert calls == {"assistant": 2, "analyst": 2, "probe": 1}
    assert usage["assistant"]["model"] == f"ChatOpenAI:{spec}" and usage["analyst"]["model"] == spec
    # The server counted the tokens itself, obeyed the limit, and accepted the schemas.
    assert 0 < usage["assistant"]["output_tokens"] <= 2 * 40
    assert not [note for note in summary["notes"] if "estimated" in note or "schema" in note]
    with Store(run.folder) as store:
        assert len(store.journal(episode.id)) == 5
