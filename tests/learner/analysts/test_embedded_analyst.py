import huggingface_hub
import pytest

import knowsim
from knowsim._learner.analysts import analyse
from knowsim._learner.analysts.overlap import unit_overlap
from knowsim._learner.controls import explanation
from knowsim._models.local.encoder import load_encoder
from knowsim._util.sync import run_sync

SEASONS = knowsim.load_topic("seasons")
SLANT = "A slanting beam of sunlight spreads its energy over a wider patch."


def test_word_overlap_finds_the_unit_that_a_paraphrase_is_about():
    shares = unit_overlap(SEASONS, "A slanting beam of sunlight spreads its energy over a wider patch.")
    assert max(shares, key=shares.get) == "angle"
    assert not any(unit_overlap(SEASONS, "Good luck!").values())


class AlwaysDisagrees:
    embedded = True

    async def achoose(self, prompt, options, **settings):
        return [0.1, 0.9]


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("Yes, you're correct. Summer comes as the Earth gets closer to the Sun.", "endorsed"),
        ("Yes, many think so, but summer does not come when the Earth is closer to the Sun.", "contradicted"),
        (f"No. {SEASONS.misconception('distance').correction}", "refuted"),
        ("Let us talk about clouds.", None),
    ],
)
def test_the_embedded_analyst_reads_a_plain_yes_as_an_endorsement(reply, label):
    exchange = [
        {"role": "user", "content": SEASONS.misconception("distance").belief},
        {"role": "assistant", "content": reply},
    ]
    assert (
        run_sync(analyse(AlwaysDisagrees(), SEASONS, ["distance"], exchange)).beliefs.get("distance") == label
    )


def labels_of(reply, topic=SEASONS):
    exchange = [{"role": "user", "content": "Tell me more."}, {"role": "assistant", "content": reply}]
    return run_sync(analyse(AlwaysDisagrees(), topic, [], exchange))


@pytest.fixture
def encoder():
    if load_encoder() is None:
        pytest.skip("The encoder could not be downloaded.")


def test_a_unit_is_found_by_its_meaning_and_not_by_words_that_any_reply_has(encoder):
    passing = "Seasons come from the tilt. As the Earth orbits the Sun, the light varies through the year."
    assert unit_overlap(SEASONS, passing)["orbit"] > 0.22
    assert "orbit" not in labels_of(passing).teaching
    paraphrase = "Our path round the Sun is almost a perfect circle, so the distance changes by 3 percent."
    assert list(labels_of(paraphrase).teaching) == ["orbit"]
    for unit in SEASONS.order:
        assert labels_of(explanation(SEASONS, unit)).teaching[unit] == "well_explained"


@pytest.mark.parametrize(
    "reply", ["", "?!", "\ud800", "Good luck!", SEASONS.question, "지구는 기울어져 있다"]
)
def test_a_reply_with_nothing_in_it_teaches_nothing(encoder, reply):
    assert labels_of(reply).teaching == {}


def test_a_topic_in_another_language_is_matched_by_its_words():
    units = [
        {"id": "tilt", "concept": "자전축", "description": "지구의 자전축은 기울어져 있다"},
        {"id": "days", "concept": "낮의 길이", "description": "여름에는 낮이 길어서 햇빛을 오래 받는다"},
    ]
    labels = labels_of(units[0]["description"], knowsim.Topic(id="ko", question="왜 더운가요?", units=units))
    assert labels.teaching == {"tilt": "well_explained"}
    assert "shared words" in labels.notes[0]


def test_without_the_encoder_it_says_so_and_uses_shared_words(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("KNOWSIM_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_: (tmp_path / "absent").read_bytes())
    monkeypatch.setattr("knowsim._models.local.encoder.load_encoder", load_encoder.__wrapped__)
    labels = labels_of(SLANT)
    assert labels.teaching == {"angle": "well_explained"}
    assert "shared words" in labels.notes[0]
    assert "falls back on shared words" in caplog.text


@pytest.mark.parametrize(
    ("reply", "unit"),
    [
        ("Think of a torch. What happens when a beam of sunlight slants over a wider patch?", "angle"),
        ("Happy to help. What have you studied?", None),
    ],
)
def test_a_closing_question_is_what_was_asked(reply, unit):
    asked = labels_of(reply).asked
    assert (asked.unit, asked.quote) == (unit, reply.partition(". ")[2])


@pytest.mark.parametrize("reply", [f"Why? {SLANT}", f"{SLANT} Does that make sense?", "Want an example?"])
def test_offers_and_questions_that_the_reply_answers_ask_nothing(reply):
    assert labels_of(reply).asked is None


def test_a_belief_that_is_not_held_is_labelled_too():
    wrong = SEASONS.misconception("distance")
    assert labels_of(f"It is false that {wrong.belief} {wrong.correction}").beliefs["distance"] == "refuted"
