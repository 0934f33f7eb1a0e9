"""A real llama.cpp server on SmolLM2-135M-Instruct, for tests of OpenAI-compatible endpoints."""

import os
import re
import shutil
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

from knowsim._models.local.source import Source
from knowsim._models.local.store import cache_root
from knowsim._util.errors import InputError

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _write_gguf(gguf, source, path):
    config, tokenizer = source.config, source.json("tokenizer.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    controls = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if token in controls else "NORMAL"] for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(source.chat["template"])

    parts = ["input_layernorm", "post_attention_layernorm"]
    parts += [f"self_attn.{part}_proj" for part in "qkvo"]
    parts += [f"mlp.{part}_proj" for part in ("gate", "up", "down")]
    layers = [f"layers.{i}.{part}" for i in range(config["num_hidden_layers"]) for part in parts]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name in ["embed_tokens", "norm", *layers]:
        tensor = source.tensor(f"model.{name}.weight")
        if name.endswith(("q_proj", "k_proj")):  # llama.cpp rotates neighbouring pairs, not halves.
            halves = tensor.reshape(-1, 2, config["head_dim"] // 2, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if tensor.ndim == 2 else "F32"]
        writer.add_tensor(f"{names[f'model.{name}']}.weight", gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _gguf_file():
    gguf = pytest.importorskip("gguf", reason="the gguf package is not installed")
    path = cache_root() / "tests" / "smollm2-135m-instruct-q8_0.gguf"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            source = Source(SMALL_MODEL)
            try:
                _ = source.weight_files
            except InputError as error:
                pytest.skip(str(error))
            _write_gguf(gguf, source, path.with_suffix(".partial"))
            path.with_suffix(".partial").rename(path)
    return path


def _wait_until_ready(process, log):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        if address := re.search(rb"listening on (http://127\.0\.0\.1:\d+)", log.read_bytes()):
            url = address[1].decode()
            try:
                with opener.open(f"{url}/health", timeout=5):
                    return url
            except OSError:
                pass  # Still loading.
        time.sleep(0.1)
    pytest.fail(f"llama-server did not start:\n{log.read_text(encoding='utf-8', errors='replace')[-2000:]}")


@contextmanager
def llama_server(*, long_prompts=False):
    """Yield the `NAME@URL` spec of a running server, or skip the test."""
    program = shutil.which(os.environ.get("LLAMA_SERVER") or "llama-server")
    if not program:
        pytest.skip("llama-server is not on PATH, and LLAMA_SERVER does not name it")
    command = [
        program,
        "--model",
        str(_gguf_file()),
        "--alias",
        "smollm2",
        "--host",
        "127.0.0.1",
        "--port",
        "0",
    ]
    # Two threads spin while they wait for each other, whenever another test holds a core.
    command += ["--ctx-size", "8192", "--parallel", "1", "--threads", "1", "--poll", "0", "--offline"]
    command += ["--fit", "off"]
    if long_prompts:  # conda-forge's build converts 16-bit floats in software, so attention in 32 is quicker.
        command += ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"]
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "server.log")).open("wb") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            yield f"smollm2@{_wait_until_ready(process, log)}/v1"
        finally:
            process.kill()
            process.wait()
