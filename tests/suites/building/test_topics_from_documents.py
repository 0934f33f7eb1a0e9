import io
import json
import shutil
from pathlib import Path

import pypdf
import pytest
from fake_server import FakeServer, error
from llama_server import SMALL_MODEL
from pypdf.generic import ContentStream, DictionaryObject, NameObject
from scripted_builder import ARTICLES, builder, material

import knowsim
from knowsim._cli import main
from knowsim._learner.topics.passages import read_article
from knowsim._util.hashing import digest

SAMPLES = Path(__file__).parents[2] / "samples"
TRASH = [
    "A deleted file waits in the trash for thirty days before it is gone for good.",
    "It still takes up space there, so empty the trash when you are short of storage.",
]


@pytest.fixture(autouse=True)
def docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ARTICLES, "docs")
    return Path("docs")


@pytest.fixture
def server():
    with FakeServer(builder) as running:
        yield running


@pytest.fixture
def build(server):
    def run(sources="docs", **settings):
        server.requests.clear()
        return knowsim.build_topics(
            sources, **{"model": server.spec(), "progress": False} | settings
        ).summary()

    return run


@pytest.fixture
def command(server, capsys):
    def run(*words):
        with pytest.raises(SystemExit) as ending:
            main(["topic", *words, *(["--model", server.spec()] if words[0] == "build" else [])])
        return ending.value.code, *capsys.readouterr()

    return run


def file_about(word):
    return next(path for path in Path("topics").glob("*.yaml") if word in path.name)


def replace(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def rebuilt(summary):
    return sorted(
        one["question"].removeprefix("What should I know about ")
        for one in summary["topics"]
        if not one["kept"]
    )


def pdf(lines=TRASH, password=None):
    writer = pypdf.PdfWriter()
    page, content = writer.add_blank_page(600, 800), ContentStream(None, writer)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F"): DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})}
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
    content.set_data(f"BT /F 10 Tf 14 TL 40 760 Td {' '.join(f'({one}) Tj T*' for one in lines)} ET".encode())
    page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="RC4-128")
    writer.write(data := io.BytesIO())
    return data.getvalue()


def test_a_folder_gives_cited_topics_that_run(command, server, docs):
    (docs / "trash.PDF").write_bytes(pdf(["The trash", *TRASH], password=""))
    status, out, err = command("build", "docs")
    assert "coarse scores: 4 topics" in err
    assert status == 0 and "Skipped 1 thin page: mobile.md" in out and "Saved 4 topics" in out
    sent = json.dumps(server.requests)
    assert not [word for word in ("billing-team", "page-view", "rights reserved", "Coming") if word in sent]
    units = knowsim.load_topic(file_about("refunds")).units
    assert (units[0].source, units[1].source, units[1].requires) == ("billing.html", "refunds.md", ("u0",))
    assert units[1].quote == "You can ask for a refund within **30 days** of any Nimbus payment."
    assert all(unit.quote in (docs / "refunds.md").read_text("utf-8") for unit in units[1:])
    assert [unit.quote for unit in knowsim.load_topic(file_about("trash")).units][-2:] == TRASH
    assert 'billing.html: "A billing cycle begins' in command("show", str(file_about("refunds")))[1]
    run = knowsim.run(
        assistant="control:ideal", user="control:scripted", topics="topics", levels="novice", turns=1
    )
    assert run.summary()["episodes"]["complete"] == 4


@pytest.mark.parametrize("invented", [1, 3])
def test_an_invented_quote_is_never_saved(build, server, invented):
    def inventing(request):
        reply = builder(request)
        for unit in reply.get("units", [])[1 : 1 + invented]:
            unit["quote"] = "Guests pay nothing at all."
        return reply

    server.handler = inventing
    summary = build("docs/sharing.txt", format="documents")
    if invented == 1:
        units = knowsim.load_topic("topics").units
        assert [(one.id, one.requires) for one in units] == [("u0", ()), ("u2", ("u0",)), ("u3", ("u2",))]
    else:
        assert not summary["topics"] and "in no passage" in summary["failed"][0]["error"]


def test_copies_and_repeated_questions_are_merged(build, server, docs):
    shutil.copy(docs / "sharing.txt", docs / "old.md")
    replace(docs / "old.md", "Sharing a folder\n\nA shared", "# Sharing\n\nA")
    (docs / "bin.md").write_text(f"# The refunds\n\n{' '.join(TRASH)}", "utf-8")

    def merging(request):
        if "questions" in material(request):
            return {"repeats": [{"number": 3, "same_as": 1}, {"number": 9, "same_as": 1}]}
        return builder(request)

    server.handler = merging
    summary = build()
    assert (summary["merged"], summary["documents"]["copies"]) == (3, {"old.md": "sharing.txt"})
    assert rebuilt(summary) == ["billing cycles?", "the refunds?"]
    assert {"bin.md", "refunds.md"} <= {one.source for one in knowsim.load_topic(file_about("refunds")).units}
    assert build()["calls"] == 0


def test_only_what_changed_is_rebuilt(build, server, docs):
    assert build(dry_run=True)["calls"] == 10 and not server.requests and not Path("topics").exists()
    assert build()["calls"] == 7
    replace(docs / "refunds.md", "billing-team", "another-team")
    assert (build()["calls"], build(dry_run=True)["calls"]) == (0, 0)
    replace(docs / "refunds.md", "ten working", "five working")
    assert rebuilt(build()) == ["refunds?"]
    assert material(server.requests[0])["earlier_questions"] == ["What should I know about refunds?"]
    assert "five working" in knowsim.load_topic(file_about("refunds")).reference
    replace(docs / "billing.html", "subscribed", "signed up")
    assert rebuilt(build()) == ["billing cycles?", "refunds?"]  # Both cite this passage.


def test_a_limit_stops_the_build_and_no_call_is_paid_for_twice(command, server):
    status, out, err = command("build", "docs", "--max-calls", "2", "--json")
    assert (status, json.loads(out)["calls"], err.count("error:")) == (1, 2, 1)
    assert command("build", "docs", "--max-calls", "5")[0] == 1 and len(knowsim.load_topics("topics")) == 1
    assert command("build", "docs")[0] == 0 and len(knowsim.load_topics("topics")) == 3
    assert len(server.requests) == 7 and not Path("topics/.building").exists()


@pytest.mark.parametrize("source", ["docs", "questions.txt"])
def test_a_budget_from_a_config_file_is_kept(server, source):
    Path("questions.txt").write_text("Q: Why?\nA: So.", "utf-8")
    settings = {"sources": source, "model": {"model": server.spec(), "price": [1000, 1000]}, "budget": 0}
    Path("build.json").write_text(json.dumps(settings), "utf-8")
    assert knowsim.build_topics(config="build.json", dry_run=True).summary()["cost"] > 1
    assert "budget" in knowsim.build_topics(config="build.json").summary()["stopped"] and not server.requests


def test_edited_topics_outlive_every_rebuild(build, docs):
    build()
    mine = file_about("refunds").rename("topics/mine.yaml")
    replace(mine, "It all happens at once.", "Refunds are instant.")
    before = mine.read_bytes()
    replace(docs / "refunds.md", "ten working", "five working")
    assert "mine.yaml: you edited it" in build()["warnings"][0]
    assert rebuilt(build(force=True)) == ["billing cycles?", "sharing a folder?"]
    (docs / "refunds.md").unlink()
    (docs / "sharing.txt").unlink()
    assert sorted((one["why"], one["kept"], Path(one["path"]).parent.name) for one in build()["orphans"]) == [
        ("refunds.md was removed", True, "topics"),
        ("sharing.txt was removed", False, "retired"),
    ]
    assert mine.read_bytes() == before and len(knowsim.load_topics("topics")) == 2


def test_topics_stay_when_their_article_was_not_read_or_its_calls_failed(build, server, docs):
    build()
    assert not build(["docs/refunds.md", "docs/billing.html"])["orphans"]
    (docs / "sharing.txt").write_bytes(b"%PDF-")
    replace(docs / "refunds.md", "ten working", "five working")
    server.handler = lambda request: error(400)
    summary = build()
    assert summary["failed"] and not summary["orphans"] and len(knowsim.load_topics("topics")) == 3


def test_an_article_in_another_language(build, docs):
    (docs / "papelera.md").write_text(
        "# Papelera\n\nLos archivos que borras pasan a la papelera y se quedan allí treinta días. "
        "Mientras tanto siguen ocupando espacio, así que conviene vaciarla de vez en cuando.",
        "utf-8",
    )
    build()
    assert sorted(one.language for one in knowsim.load_topics("topics")) == ["", "", "", "es"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf()[:300], "is damaged"),
        (b"", "is damaged"),
        (pdf(password="x"), "is encrypted"),
        (pdf([]), "holds no text"),
    ],
    ids=["cut", "empty", "locked", "scan"],
)
def test_an_unreadable_pdf_gets_one_message(command, docs, data, cause):
    (docs / "bad.pdf").write_bytes(data)
    status, out, err = command("build", "docs/bad.pdf")
    assert (status, out, err.count("\n")) == (2, "", 1) and f"bad.pdf: this PDF {cause}" in err
    status, _, err = command("build", "docs", "--dry-run")
    assert (status, err.count("bad.pdf")) == (0, 1) and cause in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing/", "missing: no such file or folder"),
        ("docs/mobile.md", "too thin"),
        ("docs --out all.yaml", "need a folder"),
        ("docs --id one", "--id goes with questions"),
    ],
)
def test_bad_input_writes_nothing(command, line, message):
    status, _, err = command("build", *line.split())
    assert (status, err.count("\n")) == (2, 1) and message in err and not Path("topics").exists()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", "\ufeff+++\r\ntitle = 'x'\r\n+++\r\n# Café\r\n<!-- no -->\r\nIt is so.\r\n".encode()),
        ("a.md", "---\n\nCafé\n====\n\nIt is so.\n".encode("utf-16")),
        ("a.html", "<meta charset=latin-1><h1>Café</h1><p>It <b>is</b>\nso.".encode("latin-1")),
    ],
)
def test_files_as_people_save_them(name, data):
    Path(name).write_bytes(data)
    assert [(one.heading, one.text) for one in read_article(Path(name), name).passages] == [
        ("Café", "It is so.")
    ]


def test_a_pdf_keeps_its_headings_apart_from_its_lists():
    Path("a.pdf").write_bytes(pdf(["The trash", TRASH[0], "Does it count?", TRASH[1], "Photos", "Videos"]))
    assert [(one.heading, one.prose) for one in read_article(Path("a.pdf"), "a").passages] == [
        ("The trash", TRASH[0]),
        ("Does it count?", f"{TRASH[1]} Photos Videos"),
    ]


def test_stored_formats(build):
    assert digest(knowsim.load_topic(SAMPLES / "topic_v1.yaml")._json) == "8bb81af9f1a3188d"
    topic = knowsim.load_topic(SAMPLES / "topic_v2.yaml")
    assert (topic.format_version, topic.units[0].source) == (2, "ayuda/papelera.md")
    knowsim.save_topic(topic, "again.json")
    assert knowsim.load_topic("again.json") == topic == knowsim.Topic(**topic.model_dump())
    shutil.copytree(SAMPLES / "topic_build_v1", "sample")
    summary = build("sample/docs", out="sample/topics")
    assert (summary["calls"], len(summary["topics"]), summary["edited"]) == (0, 1, [])


def test_the_embedded_model_builds_from_an_article():
    model = knowsim.load_model(f"local:{SMALL_MODEL}")
    try:
        model.prepare()
    except knowsim.InputError as problem:
        if "could not be downloaded" not in str(problem):
            raise
        pytest.skip(str(problem))
    Path("trash.txt").write_text(" ".join(TRASH), "utf-8")
    (topic,) = knowsim.build_topics("trash.txt", format="documents", model=model).topics
    assert topic.question.endswith("?") and [one.quote for one in topic.units] == TRASH
