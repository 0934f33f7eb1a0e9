"""Compare each two assistants on every case that both have."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from knowsim._grading.judging.findings import SHORTENED, JudgeFindings, about
from knowsim._grading.judging.scoring import JudgingPass, expected_for
from knowsim._grading.judging.sources import sample
from knowsim._judges.judge import ExpectedCalls
from knowsim._judges.pairwise import Comparison, PairwiseJudge
from knowsim._records import Episode, Store
from knowsim._runner import Job, Layout
from knowsim._runner.results import Outcome
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest

POINTS = {"a": 1.0, "tie": 0.5, "b": 0.0, None: None}


def pairs_of(episodes: list[Episode]) -> dict[str, tuple[Episode, Episode]]:
    by_case = defaultdict(list)
    for episode in sorted(episodes, key=lambda one: one.assistant):
        by_case[episode.case or episode.id].append(episode)
    both = (pair for group in by_case.values() for pair in combinations(group, 2))
    pairs = {digest([a.id, b.id]): (a, b) for a, b in both if a.assistant != b.assistant}
    if not pairs:
        raise InputError(
            "There is nothing to compare: no two assistants share a case. "
            "Transcripts share one if they have the same problem or the same first message."
        )
    return pairs


class ComparingPass(JudgingPass):
    judge: PairwiseJudge

    def __init__(
        self, store: Store, judge: PairwiseJudge, heads: list[Episode], limit: int | None, seed: int
    ) -> None:
        super().__init__(store, judge)
        self.pairs = dict(
            sample(((name, (name, pair)) for name, pair in pairs_of(heads).items()), limit, seed)
        )
        shown = tuple(f"{one.id}_{what}" for one in judge.rubric.criteria for what in ("wins", "consistency"))
        self.layout = Layout(headline=shown, bounds=dict.fromkeys(shown, (0, 1)))

    def jobs(self) -> Iterator[Job]:
        with Store(self.folder) as store:
            for name, (a, b) in self.pairs.items():
                yield self.job(name, a, (store.episode(a.id), store.episode(b.id)))

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        return {"details": (await self.judge.acompare(*job.payload)).model_dump()}

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return expected_for(self.judge, *job.payload)

    def is_done(self, store: Store, job: Job) -> bool:
        return not store.get("comparison", job.id, {"error": "not yet"})["error"]

    def save(self, store: Store, episode: Episode) -> None:
        store.put("comparison", episode.id, episode.details or {"error": episode.error})

    def results(self, store: Store) -> Iterator[Episode]:
        for name, (a, b) in self.pairs.items():
            if not (saved := store.get("comparison", self.job_prefix + name)):
                continue
            row = Episode(id=name, assistant=f"{a.assistant} against {b.assistant}", cluster=a.cluster)
            if "preferences" not in saved:
                yield row.model_copy(update={"status": "failed", "error": saved["error"]})
                continue
            comparison = Comparison(**saved)
            row.needs_retry, row.details = comparison.error is not None, {"comparison": comparison}
            for criterion, one in comparison.preferences.items():
                row.metrics |= {
                    f"{criterion}_wins": POINTS[one.winner],
                    f"{criterion}_consistency": one.consistency,
                }
                if one.winner is None:
                    row.unscored[criterion] = "The judge gave no choice in one order or both."
            yield row

    def findings(self, store: Store) -> JudgeFindings:
        done = [row.details["comparison"] for row in self.results(store) if row.details]
        ballots = [ballot for one in done for wish in one.preferences.values() for ballot in wish.ballots]
        picks = Counter((b.a_first, b.b_first) for b in ballots if b.a_first and b.b_first)
        order = {
            "choices": picks.total(),
            "consistency": sum(n for (x, y), n in picks.items() if x == y) / picks.total() if picks else None,
            "chose_the_first_both_times": picks["a", "b"],
            "chose_the_second_both_times": picks["b", "a"],
        }
        found = about(
            store, self.judge, self.judge.name, {e.assistant for p in self.pairs.values() for e in p}
        )
        if shortened := sum(one.shortened for one in done):
            found["warnings"].append(SHORTENED.format(count=shortened))
        return found | {"order": order, "tables": [{"title": "The two orders", "rows": [order]}]}
