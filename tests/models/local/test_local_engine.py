import json
from threading import Event

import numpy as np
import pytest
from models.local.llama_reference import compare, reference_probabilities, sample_tokens, softmax
from safetensors.numpy import load_file, save_file

from knowsim._models.local.engine import Engine
from knowsim._models.local.prefix_cache import PrefixCache
from knowsim._models.local.source import Source
from knowsim._models.local.store import ensure_converted
from knowsim._util.errors import InputError


def test_the_8_bit_graph_follows_the_32_bit_model_on_both_kinds_of_cpu(small):
    source = Source(small.model)
    try:
        _ = source.weight_files
    except InputError as error:
        pytest.skip(str(error))
    engines = [Engine(ensure_converted(small.model), bits) for bits in (None, 7)]
    tokens, start = sample_tokens(engines[0])
    expected = reference_probabilities(source, tokens)
    for engine in engines:
        divergence, agreement = compare(engine, expected, tokens, start)
        assert divergence < 0.02
        assert agreement > 0.85


def test_smollm3_rotates_only_the_layers_that_its_config_names(tiny):
    # With norms near 1 attention is sharp enough for positions to matter.
    weights = {k: v + (v.ndim == 1) for k, v in load_file(tiny / "a.safetensors").items()}
    save_file(weights | {k.replace(".0.", ".1."): v for k, v in weights.items()}, tiny / "a.safetensors")
    config = json.loads((tiny / "config.json").read_bytes())
    config |= {"model_type": "smollm3", "num_hidden_layers": 2, "no_rope_layers": [1, 0]}
    (tiny / "config.json").write_text(json.dumps(config), encoding="utf-8")
    engine, source, tokens = Engine(ensure_converted(str(tiny))), Source(str(tiny)), list(range(1, 30))
    assert compare(engine, reference_probabilities(source, tokens), tokens, 5)[0] < 0.005
    source.config["no_rope_layers"] = [1, 1]
    assert compare(engine, reference_probabilities(source, tokens), tokens, 5)[0] > 0.02


def test_a_template_is_run_with_thinking_off_a_fixed_date_and_no_training_tags(tiny):
    template = (
        "{{ strftime_now('%Y') }} {{ enable_thinking }} "
        "{% generation %}{{ messages[0].content }} {%- endgeneration %}"
    )
    (tiny / "chat_template.jinja").write_text(template, encoding="utf-8")
    tokenizer = Engine(ensure_converted(str(tiny))).tokenizer
    assert tokenizer.decode(tokenizer.encode([{"role": "user", "content": "hi"}])) == "2025 False hi"


def test_a_cached_prefix_gives_the_same_scores_as_a_fresh_start(small):
    engine = Engine(ensure_converted(small.model))
    tokens = sample_tokens(engine)[0] * 3
    fresh = engine.logits(tokens, Event())
    engine.cache.slots.clear()
    engine.logits(tokens[:70] + tokens[:60], Event())
    engine.logits(tokens[:100], Event())
    assert softmax(engine.logits(tokens, Event())) == pytest.approx(softmax(fresh), abs=0.02)


def test_the_cache_stays_in_budget_and_never_serves_the_wrong_keys():
    cache, random = PrefixCache(layers=1, heads=2, head_size=1, max_bytes=8000), np.random.default_rng(0)
    prompts, reused = [np.array([1])], 0
    for _ in range(400):
        earlier = prompts[-random.integers(1, min(len(prompts), 4) + 1)]
        stem = earlier[: random.integers(2 * len(earlier))]
        tokens = np.concatenate([stem, random.integers(1, 999, random.integers(1, 300))])[: cache.max_tokens]
        slot = cache.slot_for(tokens)
        kept = len(slot.tokens)
        assert kept < len(tokens) <= slot.capacity
        for buffer in slot.buffers:
            assert (buffer[0, :, :kept, 0] == tokens[:kept]).all()
            buffer[0, :, kept : len(tokens), 0] = tokens[kept:]
        slot.tokens = tokens
        assert sum(buffer.nbytes for each in cache.slots for buffer in each.buffers) <= 8000
        prompts.append(tokens)
        reused += kept
    assert reused > 20_000
