import json
import re
import socket
import subprocess
import sys
import threading
import time
from urllib.request import urlopen

import pytest

import knowsim
from knowsim._grading.grades import is_held_out
from knowsim._judges.rubrics import load_rubric
from knowsim._records import Episode
from knowsim._report.server import create_app, listen

PAGES = ("/", "/conversations", "/grade", "/grades", "/clusters", "/alignment", "/rubric")
OWN = {"Origin": "http://localhost"}


def do(client, action, **fields):
    return client.post(f"/do/{action}", json=fields, headers=OWN)


def edit(client, viewer, **changes):
    form = {
        "was": "clear",
        "id": "clear",
        "description": "Is it clear?",
        "low": "1",
        "high": "5",
        "cite": "on",
    }
    return do(client, "edit", **{"seen": viewer.rubric()["hash"], "reason": "Because.", **form, **changes})


def finish(viewer):
    while viewer.working:
        time.sleep(0.01)


def matches(client, **query):
    return int(re.search(r'id="matches">(\d+)', client.get("/conversations", query_string=query).text)[1])


@pytest.mark.parametrize(
    "origin", [None, "null", "http://localhost:1", "https://localhost", "http://other.invalid"]
)
def test_writes_from_other_origins_are_refused(client, viewer, pick, origin):
    grade = {"episode": pick("hostile").id, "value": "good"}
    assert (
        client.post("/do/grade", json=grade, headers={"Origin": origin} if origin else {}).status_code == 403
    )
    assert viewer.bench().grades() == []
    assert do(client, "grade", **grade).status_code == 200


@pytest.mark.parametrize("host", ["other.invalid", "localhost.other.invalid", "127.0.0.1.other.invalid:80"])
def test_other_hosts_can_neither_read_nor_write(client, viewer, pick, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    refused = client.get("/", headers=headers)
    assert refused.status_code == 400 and "control:ideal" not in refused.text
    grade = {"episode": pick("hostile").id, "value": "good"}
    assert client.post("/do/grade", json=grade, headers=headers).status_code == 400
    assert viewer.bench().grades() == []


def test_bad_requests_are_explained_and_change_nothing(client, viewer, pick):
    before = viewer.rubric()
    for answer, cause in [
        (do(client, "grade", episode=pick("broken").id, value="good"), "failed"),
        (do(client, "grade", episode=pick("hostile").id, value="9", criterion="clear"), "1 to 5"),
        (do(client, "judge", judge="file.py:name"), "judge"),
        (do(client, "begin"), "already exists"),
        (edit(client, viewer), "Nothing has changed"),
        (edit(client, viewer, anchors="five is best"), "a colon"),
        (edit(client, viewer, anchors="1: bad\n01: worse"), "two anchors"),
        (edit(client, viewer, high="1"), "scale"),
        (edit(client, viewer, description="New?", reason=" "), "reason"),
        (edit(client, viewer, description="New?", seen="older"), "has changed"),
        (edit(client, viewer, remove="true"), "criteria"),
        (client.post("/do/grade", json=[1], headers=OWN), "form"),
        (
            client.post("/do/grade", data="[" * 100_000, content_type="application/json", headers=OWN),
            "nested",
        ),
    ]:
        assert answer.status_code == 400 and cause in answer.json["error"]
    assert do(client, "grade", note="x" * 2_000_000).status_code == 413
    assert client.get("/conversation?id=<nothing>").status_code == 400
    assert viewer.rubric() == before and viewer.bench().grades() == []


def test_search_and_filters(client):
    assert matches(client) == matches(client, page="nonsense", order="nonsense") == 24
    assert matches(client, q="שלום") == matches(client, q="STEEPER LIGHT**") == 6
    assert matches(client, q="reply today") == matches(client, status="failed") == 6
    assert matches(client, q="שלום", **{"by.level": "novice"}) == 3
    assert matches(client, assistant="nobody") == matches(client, q="misconceptions") == 0
    for order in ("low", "high"):
        statuses = re.findall(r'"status":"(\w+)"', client.get(f"/conversations?order={order}.turns").text)
        assert statuses == ["complete"] * 18 + ["failed"] * 6


def test_a_retried_episode_replaces_its_failure(client, store, pick):
    version = client.get("/state").json["version"]
    assert matches(client, status="failed") == 6
    store.save(pick("broken").model_copy(update={"status": "complete", "error": None}))
    assert (matches(client, status="failed"), matches(client)) == (5, 24)
    assert client.get("/state").json["version"] != version


def test_grading_is_blind(client, pick):
    page = client.get("/grade", query_string={"id": pick("hostile").id}).text.partition("</nav>")[2]
    assert "steeper light" in page
    assert not re.search(r"hostile|Hard to follow|<mark", page)


def test_criteria_can_be_added_changed_and_removed(client, viewer, run):
    episode = next(e for e in run.episodes() if e.assistant == "hostile" and not is_held_out(e))
    for function in ("first", "second"):
        do(
            client,
            "mark",
            episode=episode.id,
            criterion="clear",
            kind="negative",
            snippet="steeper",
            function=function,
        )
    edit(client, viewer, anchors="1: Murky: very\r\n5: Plain", pass_mark="3", drop=["negative 0"])
    edit(client, viewer, was="", id="brief", low="0", high="1")
    clear, brief = load_rubric(viewer.rubric_file).criteria
    assert (clear.anchors, clear.pass_mark, brief.scale) == ({1: "Murky: very", 5: "Plain"}, 3, (0, 1))
    assert [one.function for one in clear.examples.negative] == ["second"]
    edit(client, viewer, remove="true")
    assert load_rubric(viewer.rubric_file).criteria == (brief,)


def test_a_first_rubric_is_the_runs_own_so_that_its_scores_count(tmp_path, run, viewer, client):
    knowsim.judge_run(run, viewer.judges, rubric=viewer.rubric_file, progress=False)
    viewer.rubric_file = tmp_path / "new.yaml"
    assert [client.get(path).status_code for path in PAGES] == [200] * len(PAGES)
    assert do(client, "begin").status_code == 200
    assert len(viewer.scorers()) == 2
    assert [client.get(path).status_code for path in PAGES] == [200] * len(PAGES)


def test_proposals_and_suggestions_wait_to_be_accepted(client, viewer, run):
    revision = {"why": "It passes <garbled> replies.", "description": "Is it short?"}
    viewer.writer = lambda messages: json.dumps(
        revision | {"criteria": [{"id": "polite", "description": "Is it polite?"}]}
    )
    episode = next(e for e in run.episodes() if e.assistant == "hostile" and not is_held_out(e))
    do(client, "grade", episode=episode.id, value="1", criterion="clear")
    for action in ("propose", "suggest"):
        do(client, action)
        finish(viewer)
    page = client.get("/rubric").text
    assert "Is it polite?" in page and "It passes &lt;garbled&gt; replies." in page
    assert len(load_rubric(viewer.rubric_file).criteria) == 1
    for suggestion in re.findall(r'name="suggestion" value="(\w+)"', page):
        assert do(client, "accept", suggestion=suggestion, reason="Agreed.").status_code == 200
    criteria = load_rubric(viewer.rubric_file).criteria
    assert [one.description for one in criteria] == ["Is it short?", "Is it polite?"]


def test_clusters_offer_examples_only_from_tuning_episodes(fragments_viewer, run):
    page = create_app(fragments_viewer).test_client().get("/clusters").text
    tuning = {e.id for e in run.episodes() if e.assistant == "hostile" and not is_held_out(e)}
    assert set(re.findall(r'name="episode" value="(\w+)"', page)) == tuning and 0 < len(tuning) < 6
    assert "names the cause" in page and f"+ {len(tuning)} positive" in page


def test_one_task_runs_at_a_time_and_its_failure_is_shown(client, viewer):
    release = threading.Event()
    viewer.start("Waiting", lambda: release.wait() and {})
    assert "Waiting" in do(client, "judge").json["error"]
    release.set()
    finish(viewer)
    viewer.judges = ["missing.py:judge"]
    do(client, "judge")
    finish(viewer)
    assert re.search(r'notice bad">[^<]*missing.py', client.get("/alignment").text)


def test_an_id_of_any_shape_has_a_working_link(client, store):
    store.save(Episode(id='a/../b?c=#é "', assistant="odd", messages=[{"role": "user", "content": "Found."}]))
    address = re.search(r'href="(/conversation\?[^"]+)"', client.get("/conversations?assistant=odd").text)[1]
    assert "Found." in client.get(address).text


def test_a_taken_port_is_refused_if_asked_for_and_avoided_if_not(viewer):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(knowsim.InputError, match=f"port {port}"):
            listen(viewer, port)
        with listen(viewer, None, port) as server:
            assert server.socket.getsockname()[0] == "127.0.0.1" and server.port != port


def test_the_command_serves_the_run(run):
    command = [sys.executable, "-m", "knowsim", "view", str(run.folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            with urlopen(re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]) as answer:
                assert "control:firehose" in answer.read().decode("utf-8")
        finally:
            process.terminate()
