from pathlib import Path

import pytest
from fake_server import FakeServer
from released.surface import flags
from scripted_roles import any_role

import knowsim
from knowsim._cli.conventions import JOBS

SMALL = ("--user", "control:scripted", "--topic", "seasons", "--level", "novice", "--turns", 1)
ECHO = (
    "run",
    *SMALL,
    "--analyst",
    "control:exact",
    "--no-probe",
    "--assistant",
    "bot.py:echo",
    "--out",
    "run",
)
FLAGS = flags()


@pytest.fixture
def replies(command):
    """Each assistant's reply, which is its system prompt."""
    Path("bot.py").write_text("def echo(messages): return messages[0]['content']", encoding="utf-8")
    return lambda: {one.assistant: one.messages[-1]["content"] for one in knowsim.open_run("run").episodes()}


def test_singular_and_plural_both_work_in_every_command():
    for noun in ("--topic", "--level", "--assistant", "--judge", "--persona", "--metric"):
        assert not [name for name, taken in FLAGS.items() if (noun in taken) != (f"{noun}s" in taken)]


def test_every_command_that_runs_models_has_the_shared_flags():
    jobs = ("run", "iqa", "curate", "suite", "play", "search", "fork", "judge", "audit", "fit", "check")
    for name in (*jobs, "rubric judge", "rubric propose", "rubric suggest"):
        assert {"--budget", "--max-calls", "--dry-run", "--config", "--verbose"} <= FLAGS[
            f"knowsim {name}"
        ].keys()


def test_help_puts_every_command_under_a_job(command):
    shown = command("--help").out
    assert all(f"{job}:" in shown for job in JOBS) and "Other commands" not in shown


@pytest.mark.parametrize(
    ("more", "names"),
    [
        ((), ["bot.py:echo+prompt-1", "bot.py:echo+prompt-2"]),
        (("--name", "bot"), ["bot+prompt-1", "bot+prompt-2"]),
        (("--name", "old", "--name", "new"), ["old", "new"]),
    ],
)
def test_a_repeated_system_prompt_compares_the_prompts(command, replies, more, names):
    assert command(*ECHO, "--system-prompt", "One, two.", "--system-prompt", "Three.", *more).status == 0
    assert replies() == dict(zip(names, ["One, two.", "Three."], strict=True))


def test_prompts_are_named_after_their_files_or_their_keys(command, replies):
    for name in ("old", "new"):
        Path(f"{name}.md").write_text(f"The {name} one.\n", encoding="utf-8")
    command(*ECHO, "--name", "bot", "--system-prompt", "@old.md", "--system-prompt", "@new.md")
    Path("more.yaml").write_text(
        "name: bot\nsystem_prompts: {new: The new one., third: Hi.}", encoding="utf-8"
    )
    command(*ECHO, "--config", "more.yaml")
    assert replies() == {"bot+old": "The old one.", "bot+new": "The new one.", "bot+third": "Hi."}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", *SMALL, "--user", "local"), "--user is given 2 times"),
        (("run", *SMALL, "--rubric", "a", "--rubric=b"), "--rubric is given 2 times"),
        (("topic", "build", "--model", "a", "--model", "b"), "--model is given 2 times"),
        (("run", *SMALL, "--assistant", "control:ideal", "--names", "a,b"), "1, not 2"),
        (("run", *SMALL, "--rounds", 3), "add --debate"),
        (
            ("search", *SMALL, "--assistant", "control:vague", *("--system-prompt", "A") * 2),
            "one assistant, not 2",
        ),
        (("play", *SMALL, "--analyst", "control:exact", "--topics", "fractions"), "2 conversations"),
    ],
)
def test_what_would_be_dropped_is_refused(command, arguments, message):
    done = command(*arguments)
    assert done.status == 2 and message in done.err and not Path("runs").exists()


def test_settings_reach_the_setup_and_the_record(command):
    with FakeServer(any_role) as server:
        debate = ("--judges", server.spec("judge"), "--debate", "simultaneous", "--rounds", 3)
        done = command(
            "run", *SMALL, "--assistants", "control:ideal", *debate, "--language", "en", "--out", "run"
        )
    recorded = knowsim.open_run("run").protocol["settings"]
    assert (done.status, recorded["judge"]["rounds"], recorded["language"]) == (0, 3, "en")


def test_a_rule_comes_from_a_name_or_a_file_and_flags_go_on_top(command):
    Path("rule.yaml").write_text("name: published\nkeep_carry: true", encoding="utf-8")
    given = {"bkt": ["bkt"], "file": ["rule.yaml"], "flag": ["rule.yaml", "--rule", "keep_carry=false"]}
    for out, rule in given.items():
        assert (
            command("run", *SMALL, "--assistant", "control:ideal", "--out", out, "--rule", *rule).status == 0
        )
    bkt, file, flag = (knowsim.open_run(out).protocol["settings"]["rule"] for out in given)
    assert (bkt["name"], file["keep_carry"], flag["keep_carry"]) == ("bkt", True, False)


def test_proposing_criteria_keeps_to_the_limits(command, replies):
    command(*ECHO, "--repeats", 8)
    propose = ("rubric", "propose", "run", "--model", "bot.py:echo")
    assert command(*propose, "--dry-run", "--json").json()["calls"] == 1
    assert "limit of 0 calls" in command(*propose, "--max-calls", 0).err
    assert "needs a price" in command(*propose, "--budget", 1).err
    assert knowsim.open_run("run").summary()["calls"] == 8


def test_search_fork_and_play_estimate_with_no_call_and_no_write(command, replies):
    command(*ECHO, "--turns", 3, "--no-early-stop")
    tested = ("--assistant", "bot.py:echo", "--analyst", "control:exact", *SMALL)
    expected = {
        ("search", *tested, "--episodes", 7): 7,
        ("search", *tested, "--max-calls", 5): 5,
        ("fork", "run", "--turn", 2): 2,
        ("play", *SMALL, "--analyst", "bot.py:echo"): 1,
    }
    for arguments, calls in expected.items():
        assert command(*arguments, "--dry-run", "--json").json()["calls"] == calls, arguments
    assert not Path("runs").exists()
