"""Each measure returns rows: what was measured, each client's figure, the target, and whether it was met."""

import json
import random
import shutil
import subprocess
import sys
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from client import experiment, fingerprints
from server import LIMIT

HERE = Path(__file__).parent
_SETTLING_SECONDS = 5


@dataclass
class Bench:
    address: str
    scratch: Path
    clients: list
    # Multiplies the numbers of conversations.
    size: float
    runs: int = 0

    def sized(self, conversations):
        return max(2, round(conversations * self.size))

    def counts(self, of="counts"):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.address}/{of}") as response:
            return json.load(response)

    def run(self, name, manner, conversations, turns, at_once):
        self.runs += 1
        folder = self.scratch / f"{name}-{self.runs}"
        arguments = [name, f"{self.address}/{manner}/v1", conversations, turns, at_once, folder]
        command = [sys.executable, HERE / "client.py", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise SystemExit(f"{name} failed:\n{done.stderr}")
        found = json.loads(done.stdout.splitlines()[-1]) | {"folder": folder}
        if manner not in ("faulty", "limited") and (found["lost"] or found["wrong"]):
            raise SystemExit(
                f"{name} lost or spoiled conversations on a sound server: {found}\n{done.stderr}"
            )
        return found


def _row(measure, shown, target, met, **figures):
    return {"measure": measure, "shown": shown, "target": target, "met": met, "figures": figures}


def cpu(bench):
    count = bench.sized(128)
    ms = {
        name: bench.run(name, "fast", count, 6, 64)["cpu_s"] * 1000 / (count * 18) for name in bench.clients
    }
    shares = {name: ms["knowsim"] / ms[name] for name in ("langgraph", "inspect") if name in ms}
    shown = {name: f"{value:.2f} ms" for name, value in ms.items()}
    for name, share in shares.items():
        shown[name] += f" (knowsim: {share:.2f}×)"
    met = shares["langgraph"] <= 0.8 and shares["inspect"] <= 0.35 if len(shares) == 2 else None
    title = f"CPU per model call, {count} conversations × 6 turns, 64 at once"
    yield _row(title, shown, "0.8× LangGraph, 0.35× Inspect", met, ms=ms, shares=shares)


def wall(bench):
    count = bench.sized(256)
    runs = {name: bench.run(name, "slow", count, 3, count) for name in bench.clients}
    ratios = {name: run["wall_s"] / run["ideal_s"] for name, run in runs.items()}
    shown = {name: f"{ratio:.2f}× ({runs[name]['wall_s']:.0f} s)" for name, ratio in ratios.items()}
    title = f"Wall time over the ideal, {count} at once × 3 turns, replies taking 1–3 s"
    yield _row(title, shown, "1.15×", ratios["knowsim"] <= 1.15, ratios=ratios)


def scale(bench):
    count = bench.sized(1000)
    # A shared machine's speed drifts, so the short run is the mean of two before the long one and two after.
    runs = [bench.run("knowsim", "fast", count * times, 2, 64) for times in (1, 1, 10, 1, 1)]
    large = runs.pop(2)
    small = {key: fmean(run[key] for run in runs) for key in ("peak_mb", "wall_s", "cpu_s")}
    title = f"{10 * count:,} conversations against {count:,}, 2 turns each"
    peaks, times = ([small[key], large[key]] for key in ("peak_mb", "wall_s"))
    shown = {"knowsim": f"{peaks[1] / peaks[0]:.2f}× ({peaks[1]:.0f} MB)"}
    met = peaks[1] <= 1.3 * peaks[0] and peaks[1] < 500
    yield _row(f"Peak memory, {title}", shown, "1.3×, and 500 MB", met, mb=peaks)
    shown = {"knowsim": f"{times[1] / times[0]:.1f}× ({times[1]:.0f} s)"}
    cpu_seconds = [small["cpu_s"], large["cpu_s"]]
    yield _row(f"Time, {title}", shown, "11×", times[1] <= 11 * times[0], s=times, cpu_s=cpu_seconds)


def disk(bench):
    count = bench.sized(32)
    short, long = (bench.run("knowsim", "fast", count, turns, 32)["disk_mb"] for turns in (6, 60))
    shown = {"knowsim": f"{long / short:.1f}× ({long / count * 1000:.0f} kB a conversation)"}
    yield _row(
        f"Disk, 60 turns against 6, {count} conversations", shown, "12×", long <= 12 * short, mb=[short, long]
    )


def faults(bench):
    count = bench.sized(200)
    runs = {name: bench.run(name, "faulty", count, 3, 64) for name in bench.clients}
    # knowsim is held to more than whole messages: every label and metric must be that of a sound run.
    sound = fingerprints(bench.run("knowsim", "fast", count, 3, 64)["folder"])
    faulty = fingerprints(runs["knowsim"]["folder"])
    runs["knowsim"]["wrong"] = sum(sound[name] != found for name, found in faulty.items())
    counts = {name: {key: run[key] for key in ("lost", "wrong")} for name, run in runs.items()}
    shown = {name: "{lost} lost, {wrong} wrong".format(**one) for name, one in counts.items()}
    title = f"10% of replies faulty, {count} conversations × 3 turns"
    met = not any(counts["knowsim"].values())
    yield _row(title, shown, "none lost, none wrong", met, counts=counts, faults=bench.counts()["faults"])


def _under_limit(bench, name, count, at_once):
    lost = bench.run(name, "limited", count, 2, at_once)["lost"]
    arrivals = bench.counts("arrivals")
    began, seconds = arrivals[0][0], arrivals[-1][0] - arrivals[0][0]
    # A client that has given up by then is judged on all that it sent.
    settled = [ok for when, ok in arrivals if when > began + _SETTLING_SECONDS] or [ok for _, ok in arrivals]
    used = sum(ok for _, ok in arrivals) / (LIMIT * (seconds + 1))  # The bucket starts full.
    return {"lost": lost, "used": used, "refused": 1 - fmean(settled)}


def limited(bench):
    count = bench.sized(256)
    for at_once in (64, 256):
        runs = {name: _under_limit(bench, name, count, at_once) for name in bench.clients}
        form = "{lost} lost, {used:.0%} used, {refused:.0%} refused"
        shown, ours = {name: form.format(**run) for name, run in runs.items()}, runs["knowsim"]
        met = not ours["lost"] and ours["used"] >= 0.9 and ours["refused"] < 0.1
        title = f"A limit of {LIMIT} requests a second, {count} conversations × 2 turns, {at_once} at once"
        yield _row(title, shown, "none lost, 10% unused, 10% refused", met, runs=runs)


def kill(bench):
    count, at_once, moments = bench.sized(96), max(1, min(16, bench.sized(96) // 6)), random.Random(0)
    config, folder, calls = bench.scratch / "killed.json", bench.scratch / "killed", count * 18
    config.write_text(
        json.dumps(experiment(f"{bench.address}/brief/v1", count, 6, at_once)), encoding="utf-8"
    )
    command = [sys.executable, "-m", "knowsim", "run", "--config", config, "--out", folder]
    start, repeats = bench.counts()["requests"], []
    for moment in sorted(moments.sample(range(1, int(calls * 0.9)), 10)):
        least = max(start + moment + sum(repeats), bench.counts()["requests"] + 1)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while bench.counts()["requests"] < least:
                if process.poll() is not None:
                    raise SystemExit("The run ended before it could be killed. Use a larger --size.")
                time.sleep(0.003)
            time.sleep(moments.uniform(0, 0.02))
            process.kill()
        journalled = _journalled(folder)
        repeats.append(bench.counts()["requests"] - start - journalled - sum(repeats))
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    repeated = bench.counts()["requests"] - start - calls
    same = fingerprints(folder) == fingerprints(bench.run("knowsim", "fast", count, 6, 64)["folder"])
    shown = {"knowsim": f"{'same' if same else 'different'} results; at most {max(repeats)} calls repeated"}
    met = same and max(repeats) <= at_once and repeated == sum(repeats)
    title = f"kill -9 at ten random moments, {count} conversations, {at_once} at once"
    yield _row(title, shown, f"same results; {at_once} calls a kill", met, repeats=repeats, repeated=repeated)


def _journalled(folder):
    import knowsim

    # A copy is read, so that the next attempt finds the folder just as the kill left it.
    copy = Path(f"{folder}-copy")
    shutil.rmtree(copy, ignore_errors=True)
    return knowsim.open_run(shutil.copytree(folder, copy)).summary()["calls"]


# `scale` comes before those that import knowsim here, as a child's peak memory starts from its parent's.
MEASURES = {one.__name__: one for one in (cpu, wall, scale, disk, faults, limited, kill)}
