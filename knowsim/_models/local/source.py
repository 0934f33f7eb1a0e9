"""Read a published model, from the Hugging Face Hub or a folder."""

import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
import numpy as np
from safetensors import safe_open

from knowsim._util.errors import InputError

_WEIGHTS = "model.safetensors"
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# The only values of these settings that the graph implements.
_SUPPORTED = {
    "model_type": ("llama", "smollm3"),
    "hidden_act": ("silu",),
    "attention_bias": (False,),
    "mlp_bias": (False,),
    "rope_type": ("default",),
    "use_sliding_window": (False,),
    "quantization_config": (None,),
}


class Source:
    def __init__(self, model: str) -> None:
        self.model = model
        self.is_folder = os.path.isdir(model)
        if not self.is_folder and not _HUB_ID.fullmatch(model):
            raise self.error("it is neither a folder nor a Hugging Face id of the form OWNER/NAME")

    def error(self, cause: str) -> InputError:
        return InputError(f"Cannot use the local model {self.model!r}: {cause}.")

    def file(self, name: str) -> Path:
        if not self.is_folder:
            return self._download(name)
        if not (path := Path(self.model, name)).is_file():
            raise self.error(f"the folder has no {name}")
        return path

    def _download(self, name: str) -> Path:
        # One file at a time, because mirrors often cannot list a repository.
        from huggingface_hub import constants, hf_hub_download

        constants.HF_HUB_DISABLE_TELEMETRY = True
        try:
            return Path(hf_hub_download(self.model, name))
        except Exception as error:  # The hub passes on its HTTP library's errors, which share no base.
            raise self.error(
                f"{name} could not be downloaded from Hugging Face ({type(error).__name__}). "
                "Check the name, your access to the model, the network and free disk space"
            ) from error

    def optional(self, name: str) -> Path | None:
        try:
            return self.file(name)
        except InputError:
            return None

    def json(self, name: str) -> dict[str, Any]:
        data = self.file(name).read_bytes()
        try:
            value = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise self.error(f"{name} is not valid JSON ({error})") from error
        if not isinstance(value, dict):
            raise self.error(f"{name} does not hold a JSON object")
        return value

    @cached_property
    def config(self) -> dict[str, Any]:
        """config.json with its defaults filled in, if the architecture is one that we can run."""
        config: dict[str, Any] = {"model_type": None, "rope_theta": 10_000, "rms_norm_eps": 1e-6}
        config |= self.json("config.json")
        rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
        config |= {"rope_type": rope.get("type", "default")} | rope
        for key, supported in _SUPPORTED.items():
            if config.get(key, supported[0]) not in supported:
                raise self.error(
                    f"config.json has {key} {config[key]!r}, and the embedded engine runs only plain Llama "
                    "models and SmolLM3. Serve this model and name it as NAME@URL"
                )
        heads = config["num_attention_heads"]
        config["num_key_value_heads"] = config.get("num_key_value_heads") or heads
        config["head_dim"] = config.get("head_dim") or config["hidden_size"] // heads
        if config["model_type"] == "smollm3":
            config.setdefault("tie_word_embeddings", True)
            every, layers = config.get("no_rope_layer_interval", 4), range(config["num_hidden_layers"])
            config["no_rope_layers"] = config.get("no_rope_layers") or [(n + 1) % every for n in layers]
            if len(config["no_rope_layers"]) < len(layers):
                raise self.error("config.json has fewer no_rope_layers than layers")
        return config

    @cached_property
    def chat(self) -> dict[str, Any]:
        """The chat template, and the token names that it uses."""
        settings = self.json("tokenizer_config.json")
        template = settings.get("chat_template")
        if not template and (path := self.optional("chat_template.jinja")):
            template = path.read_text(encoding="utf-8-sig")
        if not isinstance(template, str):
            raise self.error("it has no chat template; choose an instruction-tuned model")
        tokens = {name: settings.get(name) or "" for name in ("bos_token", "eos_token")}
        return {"template": template} | {
            name: token["content"] if isinstance(token, dict) else token for name, token in tokens.items()
        }

    @cached_property
    def weight_files(self) -> list[Path]:
        try:
            return [self.file(_WEIGHTS)]
        except InputError:
            if not self.optional(f"{_WEIGHTS}.index.json"):
                raise
        shards = set(self.json(f"{_WEIGHTS}.index.json")["weight_map"].values())
        return [self.file(Path(shard).name) for shard in sorted(shards)]

    def tensor(self, name: str) -> np.ndarray:
        # Opened afresh each time, so that pages already read do not stay in memory.
        for path in self.weight_files:
            with safe_open(path, "numpy") as weights:
                if name in weights.keys():  # noqa: SIM118 (not a dict)
                    return weights.get_tensor(name).astype(np.float32)
        raise self.error(f"its weights lack {name}")
