"""Measure knowsim's runner beside raw aiohttp, LangGraph with ChatOpenAI, and Inspect, on loopback."""

import argparse
import json
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from measures import HERE, MEASURES, Bench

CLIENTS = {"knowsim": "knowsim", "raw": "raw aiohttp", "langgraph": "LangGraph", "inspect": "Inspect"}
PACKAGES = {"langgraph": "langchain_openai", "inspect": "inspect_ai"}


def table(rows):
    lines = [["Measure", *CLIENTS.values(), "Target, at most", "Met"], ["---"] * (len(CLIENTS) + 3)]
    for row in rows:
        met = {True: "yes", False: "no", None: "not compared"}[row["met"]]
        lines.append([row["measure"], *(row["shown"].get(name, "–") for name in CLIENTS), row["target"], met])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main():
    parser = argparse.ArgumentParser(prog="python benchmarks/runner", description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"any of {', '.join(MEASURES)}; default: all")
    parser.add_argument("--peers", default="raw,langgraph,inspect", help="comma-separated, or none")
    parser.add_argument("--size", type=float, default=1, help="multiplies the numbers of conversations")
    parser.add_argument("--json", action="store_true", help="print JSON in place of a Markdown table")
    given = parser.parse_args()
    peers = [name for name in given.peers.split(",") if name not in ("none", "knowsim")]
    if unknown := (set(given.measures) - set(MEASURES)) | (set(peers) - set(CLIENTS)):
        parser.error(f"unknown measure or peer: {', '.join(sorted(unknown))}")
    if missing := [name for name in peers if name in PACKAGES and not find_spec(PACKAGES[name])]:
        parser.error(f"{missing[0]} is not installed: pip install -e '.[bench]', or choose --peers")
    rows, pipe = [], subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen([sys.executable, HERE / "server.py"], stdin=pipe, stdout=pipe) as server,
    ):
        address = f"http://127.0.0.1:{int(server.stdout.readline())}"
        bench = Bench(address, Path(scratch), ["knowsim", *peers], given.size)
        for name in (name for name in MEASURES if name in (given.measures or MEASURES)):
            for row in MEASURES[name](bench):
                print(f"{name}: {row['shown']}", file=sys.stderr, flush=True)
                rows.append(row)
    print(json.dumps(rows, indent=2) if given.json else table(rows))
    return any(row["met"] is False for row in rows)


sys.exit(main())
