import json

import numpy as np
import pytest
from llama_server import SMALL_MODEL
from safetensors.numpy import save_file

from knowsim._models.local import LocalChat
from knowsim._util.errors import InputError


@pytest.fixture(scope="session")
def small():
    chat = LocalChat(model=SMALL_MODEL, temperature=0, max_tokens=12)
    try:
        chat.prepare()
    except InputError as error:
        if "could not be downloaded" not in str(error):
            raise
        pytest.skip(str(error))
    return chat


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A folder with a one-layer model of random weights in two shards, and an empty cache."""
    monkeypatch.setenv("KNOWSIM_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "tiny model é"
    folder.mkdir()
    vocabulary = {token: i for i, token in enumerate(["<end>", *map(chr, range(32, 127))])}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    shapes = {"embed_tokens": (96, 32), "norm": (32,)}
    shapes |= {f"layers.0.{part}_layernorm": (32,) for part in ("input", "post_attention")}
    shapes |= {f"layers.0.self_attn.{part}_proj": (32, 32) for part in "qkvo"}
    shapes |= {f"layers.0.mlp.{part}_proj": (32, 32) for part in ("gate", "up", "down")}
    random = np.random.default_rng(0)
    body = {
        f"model.{name}.weight": random.normal(0, 0.2, shape).astype("f4") for name, shape in shapes.items()
    }
    shards = {"a.safetensors": body, "b.safetensors": {"lm_head.weight": body["model.embed_tokens.weight"]}}
    for name, tensors in shards.items():
        save_file(tensors, folder / name)
    files = {
        "model.safetensors.index.json": {
            "weight_map": {key: name for name in shards for key in shards[name]}
        },
        "config.json": {
            "model_type": "llama",
            "hidden_size": 32,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "max_position_embeddings": 64,
        },
        "tokenizer_config.json": {"eos_token": {"content": "<end>"}},
        "tokenizer.json": {
            "version": "1.0",
            "added_tokens": [{"id": 0, "content": "<end>", "special": True, **flags}],
            "decoder": {"type": "Fuse"},
            "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
        },
    }
    for name, value in files.items():
        (folder / name).write_text(json.dumps(value), encoding="utf-8")
    template = "{% for m in messages %}{{ m.content + eos_token }}{% endfor %}"
    (folder / "chat_template.jinja").write_text(template, encoding="utf-8")
    return folder
