"""Time the viewer's pages and weigh the report on a large run.

    python benchmarks/viewer.py [--episodes 10000] [--keep DIR]

The run repeats conversations of the scripted controls, each with a verdict and three journalled
calls a turn. Each try starts a new `knowsim view`, so nothing is cached in it. Needs playwright and chromium.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

import knowsim
from knowsim._models.scope import Call
from knowsim._records import Store
from knowsim._report.report import build_report

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def build_run(folder: Path, count: int) -> None:
    scores = {"detection": 3, "adaptation": 3, "interaction_quality": 6}
    run = knowsim.run(
        user="control:scripted",
        assistants=[f"control:{name}" for name in ("ideal", "firehose", "repeater", "sycophant")],
        judge=knowsim.judges.from_function(lambda episode: scores),
        out=folder,
    )
    real = list(run.episodes())
    with Store(folder) as store:
        for number, episode in zip(range(len(real), count), cycle(real)):
            copy = {"id": f"{episode.id}-{number}", "case": f"{episode.case}-{number // len(real)}"}
            store.save(episode.model_copy(update=copy))
            for turn in range(len(episode.messages) // 2):
                for role in ("user", "assistant", "analyst"):
                    said = episode.messages[2 * turn + (role == "assistant")]["content"]
                    store.add_call(copy["id"], Call(f"{role}{turn}", role, "model", said, 900, 200, 0.0, 1))
        store.put("status", "run", {"planned": count, "stopped": None})


@contextmanager
def viewer(folder: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "knowsim", "view", str(folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            assert process.stdout
            yield re.findall(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def seconds_until(browser: Browser, address: str, *selectors: str) -> list[float]:
    with browser.new_context() as context:
        page, times = context.new_page(), []
        page.set_default_timeout(120_000)
        began = time.perf_counter()
        page.goto(address, wait_until="commit")
        for selector in selectors:
            page.wait_for_selector(selector)
            times.append(time.perf_counter() - began)
    return times


def try_viewer(browser: Browser, folder: Path) -> dict[str, float]:
    began = time.perf_counter()
    with viewer(folder) as address:
        times = {"start": time.perf_counter() - began}
        times["first page"], times["whole page"] = seconds_until(browser, address, "#verdict td", "#protocol")
        for name, path, selector in (
            ("list", "conversations", ".episodes td"),
            ("search", "conversations?q=terminal+velocity", ".episodes td"),
            ("next to grade", "grade", ".grade"),
        ):
            (times[name],) = seconds_until(browser, address + path, selector)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--episodes", type=int, default=10_000)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="Build the run here, or use the one that is here.")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder, page = given.keep or Path(scratch, "run"), Path(scratch, "report.html")
        if not folder.exists():
            build_run(folder, given.episodes)
        knowsim.open_run(folder).summary()  # Works out responsiveness, as a run does when it ends.
        began = time.perf_counter()
        report = build_report(folder, page) | {"seconds to write": round(time.perf_counter() - began, 2)}
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
            report["seconds to open"] = round(
                seconds_until(browser, page.as_uri(), "output:not(:empty)")[0], 2
            )
            tries = [try_viewer(browser, folder) for _ in range(given.tries)]
    seconds = {name: round(median(one[name] for one in tries), 2) for name in tries[0]}
    print(json.dumps({"median seconds": seconds, "report": report}, indent=2))


if __name__ == "__main__":
    main()
