from knowsim._runner.settings.jobs import RunSettings
from knowsim._suites.tutoring.api import load_suite


def planned(**given):
    suite = load_suite(RunSettings.read(None, given))
    return list(suite.assistants), suite.settings()["judge"] is not None, suite.settings()["probe"]


def test_the_keyless_default_compares_two_strategies_with_no_judge_or_probe():
    assert planned() == (["local+adaptive", "local+comprehensive"], False, False)


def test_whatever_is_given_wins():
    assert planned(assistant="local", judge="local", probe=True) == (["local"], True, True)
    assert planned(assistant="m@http://127.0.0.1:9/v1", name="mine") == (["mine"], False, True)
