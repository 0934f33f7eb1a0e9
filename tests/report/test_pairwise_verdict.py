import json

import pytest
from judge_scripts import CLEAR

import knowsim


@pytest.mark.parametrize(("cases", "ending"), [(12, "That is settled."), (2, "That is not settled.")])
def test_the_report_words_a_pairwise_judging(tmp_path, cases, ending):
    def judge(messages):
        text = messages[-1]["content"]
        winner = "first" if text.index("Plainly") < text.index("Vaguely") else "second"
        return json.dumps({"clear": {"reason": "It is plainer.", "better": winner}})

    rows = [f"Why {n}?,{reply}.,{reply}" for n in range(cases) for reply in ("Plainly", "Vaguely")]
    (log := tmp_path / "log.csv").write_text("\n".join(["prompt,response,model", *rows]))
    knowsim.judge_run(log, judge, rubric=CLEAR, kind="pairwise", out=tmp_path / "run", progress=False)
    page = knowsim.write_report(tmp_path / "run", tmp_path / "report.html").read_text()
    assert f"Plainly against Vaguely: the first wins 100% on clear, with ties as half. {ending}" in page
