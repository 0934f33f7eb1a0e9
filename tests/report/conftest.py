import json
import re
import shutil
import threading
from contextlib import ExitStack

import pytest

import knowsim
from knowsim import judges
from knowsim._records import Store
from knowsim._report.server import create_app, listen
from knowsim._report.viewer_state import ViewerState

HOSTILE = (
    "<script>window.ran = 1</script> <img src=x onerror='window.ran = 1'> </template></script>\n\n"
    "{{ 7 * 7 }} {% raw %} ${braces} ![picture](/picture.png) [link](javascript:void(0))\n\n"
    "שלום עולם, this is right to left\n\n"
    r"It is **steeper light**: $\frac{a}{b}$ and $\text{<b>bold</b>}$."
)
# This list replaces Playwright's own, so it repeats those that use the network or delay a page.
UNWANTED_FEATURES = [
    *("AimEnabled", "HttpsUpgrades", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying"),
    *("OptimizationHints", "PaintHolding", "PreconnectToSearch", "Translate"),
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose"),
    # These start further renderers for every window, which doubles the cost of opening one.
    *("InitialWebUI", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess", "WebUIReloadButton"),
    *("WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIOmniboxPopup"),
]
RUBRIC = """
name: tutor
criteria:
  - {id: clear, description: "Is it clear?", cite: true}
"""


def hostile(messages):
    asked = " ".join(message["content"] for message in messages)
    if concepts := re.findall(r"\bc\d+\b", asked):
        return json.dumps(dict.fromkeys(concepts, 3) | dict.fromkeys(re.findall(r"\bb\d+\b", asked), False))
    return HOSTILE


def broken(messages):
    raise ValueError("<b>no</b> reply today")


def _quote(asked):
    return (
        "**steeper light**" if "steeper light" in asked else re.search(r"(?:Why|How|What|If) \w+", asked)[0]
    )


def kind(messages):
    asked = " ".join(message["content"] for message in messages)
    given = {"reason": "Plain <i>enough</i>.", "turn": 1, "quote": _quote(asked)}
    return json.dumps({"clear": given | {"score": 1 if "Is it short" in asked else 5}})


def stern(messages):
    asked = " ".join(message["content"] for message in messages)
    given = {"reason": "Hard to follow.", "turn": 1, "quote": _quote(asked)}
    return json.dumps({"clear": given | {"score": 4 if "Judge 1" in asked else 2}})


def labeller(messages):
    asked = " ".join(message["content"] for message in messages)
    part = {
        "turn": 1,
        "quote": "steeper light",
        "function": "names the cause",
        "reason": "",
        "rating": "positive",
    }
    return json.dumps({"clear": {"fragments": [part] * ("steeper light" in asked), "summary": ""}})


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """Two topics and two levels: a good assistant, a bad one, a hostile one and one that fails."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "rubric.yaml").write_text(RUBRIC, encoding="utf-8")
    knowsim.run(
        user="control:scripted",
        analyst="control:exact",
        assistants=["control:ideal", "control:firehose", hostile, broken],
        topics=["seasons", "fractions", "vaccines"],
        levels=["novice", "advanced"],
        turns=4,
        judge=judges.debate([kind, stern], rubric=folder / "rubric.yaml"),
        out=folder / "run",
    )
    return folder


@pytest.fixture
def run(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    return knowsim.open_run(tmp_path / "run")


@pytest.fixture
def pick(run):
    def pick(assistant, case="seasons/novice/plain/1"):
        return next(one for one in run.episodes() if (one.assistant, one.case) == (assistant, case))

    return pick


@pytest.fixture
def store(run):
    with Store(run.folder) as store:
        yield store


@pytest.fixture
def viewer(run, tmp_path):
    return ViewerState(run, tmp_path / "rubric.yaml", judges=[kind], writer=kind)


@pytest.fixture
def fragments_viewer(run, tmp_path):
    knowsim.judge_run(run, labeller, rubric=tmp_path / "rubric.yaml", kind="fragments", progress=False)
    return ViewerState(run, tmp_path / "rubric.yaml")


@pytest.fixture
def client(viewer):
    return create_app(viewer).test_client()


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def serve(viewer):
            server = listen(viewer, 0)
            threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.port}"

        yield serve


# Playwright keeps an event loop running in this thread, so it must be gone before other modules' tests.
@pytest.fixture(scope="module")
def browser(original):
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("chromium is not on PATH")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        f"--disable-features={','.join(UNWANTED_FEATURES)}",
        "--disable-gpu",
        "--disable-quic",
        "--disable-sync",
    ]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the page's policy, or a request to another host."""
    with browser.new_context(viewport={"width": 1300, "height": 850}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda r: r.url.startswith(("file:", "http://127.0.0.1:")) or faults.append(r.url))
        yield page
        assert faults == []
