"""Speed, memory and fidelity of the embedded engine."""

import argparse
import resource
import sys
import time
from pathlib import Path
from threading import Event

import numpy as np

from knowsim._models.local import DEFAULT_MODEL
from knowsim._models.local.engine import Engine
from knowsim._models.local.source import Source
from knowsim._models.local.store import ensure_converted


def seconds(engine: Engine, *prompts: list[int]) -> float:
    start = time.perf_counter()
    for prompt in prompts:
        engine.logits(prompt, Event())
    return time.perf_counter() - start


def speed(engine: Engine) -> None:
    random = np.random.default_rng(0)
    for size in (256, 1024):
        tokens = random.integers(100, 9000, size + 32).tolist()
        reading = seconds(engine, tokens[:size])
        writing = seconds(engine, *(tokens[: size + count] for count in range(1, 33)))
        print(
            f"{size:,}-token prompt: reads {size / reading:.0f} tokens/s, writes {32 / writing:.1f}",
            flush=True,
        )


def memory(engine: Engine) -> None:
    """The worst case: a prompt that fills the context. Most of its cache is filler, which saves minutes."""
    tokens = np.full(engine.context, 100)
    slot = engine.cache.slot_for(tokens)
    for buffer in slot.buffers:
        buffer.fill(0.01)
    slot.tokens = tokens[:-256]
    engine.logits(tokens.tolist(), Event())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory {peak / 1e9:.2f} GB")


def fidelity(model: str) -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "models" / "local"))
    from llama_reference import compare, reference_probabilities, sample_tokens

    for bits in (None, 7):
        engine = Engine(ensure_converted(model), bits)
        tokens, start = sample_tokens(engine)
        divergence, agreement = compare(engine, reference_probabilities(Source(model), tokens), tokens, start)
        print(
            f"{bits or 'native'} activation bits, {len(tokens) - start} positions: "
            f"KL {divergence:.4f} nats, same top token {agreement:.0%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=DEFAULT_MODEL)
    parser.add_argument("--fidelity", action="store_true", help="compare with the 32-bit model instead")
    parser.add_argument("--memory", action="store_true", help="measure peak memory at full context instead")
    arguments = parser.parse_args()
    if arguments.fidelity:
        fidelity(arguments.model)
    else:
        (memory if arguments.memory else speed)(Engine(ensure_converted(arguments.model)))
