"""The embedded model writes no JSON, so criteria come from short answers and people's notes."""

from knowsim._grading.checking import Graded
from knowsim._grading.grades import Grade
from knowsim._grading.proposing import new_criteria, reworded
from knowsim._judges.rubrics import Criterion
from knowsim._records import Episode
from knowsim._util.sync import run_sync

POLITE = Criterion(id="polite", description="Does the assistant stay polite?", scale=(0, 1))


class Small:
    embedded = True

    def __init__(self, *answers):
        self.answers, self.prompts = iter(answers), []

    async def aask(self, prompt, *, prefill, **settings):
        assert "schema" not in settings
        self.prompts.append(prompt)
        return prefill + next(self.answers)


def graded(note):
    episode = Episode(id=note, messages=[{"role": "assistant", "content": "It is 4."}])
    return Graded(episode, {None: Grade(episode=note, value="bad", note=note)}, None)


def test_notes_come_first_and_repeats_and_rambles_are_dropped():
    model = Small(" show its working", " stay polite", " show the working", " word" * 30)
    found = run_sync(new_criteria(model, [graded("No working."), graded("Rude.")], [POLITE], 3))
    assert [(one.id, one.description) for one in found] == [
        ("show_its_working", "Does the assistant show its working?")
    ]
    assert "No working." in model.prompts[0] and "It is 4." in model.prompts[2]


def test_a_description_gains_each_note_once():
    cases = [
        (None, {"kind": "missed", "note": "Sneers."}),
        (None, {"kind": "false failure", "note": "Jokes"}),
    ]
    revised, _ = run_sync(reworded(Small(), POLITE, cases))
    assert revised.description.endswith("polite? Count against it: Sneers. Do not count against it: Jokes.")
    assert run_sync(reworded(Small(), revised, cases)) is None
