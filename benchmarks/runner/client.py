"""One measurement of one client, in a process of its own: NAME URL CONVERSATIONS TURNS AT_ONCE FOLDER."""

import asyncio
import hashlib
import json
import re
import resource
import sys
import time
from pathlib import Path

import peers
from server import ENDING


def experiment(url, conversations, turns, at_once):
    """knowsim's main job, making the same three calls a turn as the peers do."""
    return {
        "topics": ["seasons"],
        "levels": ["novice"],
        "repeats": conversations,
        "turns": turns,
        "early_stop": False,
        "probe": False,
        "judge": "none",
        "user": f"user@{url}",
        "assistants": [{"name": "tutor", "model": f"assistant@{url}"}],
        "analyst": f"analyst@{url}",
        "concurrency": at_once,
        "progress": False,
    }


async def ours(url, conversations, turns, at_once, folder):
    import knowsim

    run = await knowsim.arun(**experiment(url, conversations, turns, at_once), out=folder)
    run.summary()
    return (
        [message["content"] for message in one.messages] if one.status == "complete" else None
        for one in run.episodes()
    )


def fingerprints(folder):
    """A hash of everything recorded about each complete episode."""
    import knowsim

    complete = (one for one in knowsim.open_run(folder).episodes() if one.status == "complete")
    timing = {"details": {"replies": {"__all__": {"latency_seconds"}}}}
    return {
        one.id: hashlib.sha256(one.model_dump_json(exclude=timing).encode()).hexdigest() for one in complete
    }


async def measure(name, url, conversations, turns, at_once, folder):
    client = ours if name == "knowsim" else getattr(peers, name)
    # Imports and first-use costs are left out, for every client alike.
    await client(re.sub(r"\w+/v1$", "fast/v1", url), 3, 2, 3, f"{folder}-warm-up")
    cpu, wall = time.process_time(), time.perf_counter()
    transcripts = await client(url, conversations, turns, at_once, folder)
    found = {"cpu_s": time.process_time() - cpu, "wall_s": time.perf_counter() - wall}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    found["peak_mb"] = peak / 1e6 * (1 if sys.platform == "darwin" else 1024)
    found["disk_mb"] = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6
    found |= {"lost": conversations, "wrong": 0, "ideal_s": 0}
    for texts in filter(None, transcripts):
        found["lost"] -= 1
        found["wrong"] += len(texts) != 2 * turns or not all(ENDING in text for text in texts)
        delays = re.findall(r"\((\d+) ms\)", " ".join(texts))
        found["ideal_s"] = max(found["ideal_s"], sum(map(int, delays)) / 1000)
    return found


if __name__ == "__main__":
    name, url, *sizes, folder = sys.argv[1:]
    print(json.dumps(asyncio.run(measure(name, url, *map(int, sizes), folder))))
