"""Write a Llama model as an ONNX graph whose matrix products are all in 8-bit integers.

One scale per token and per weight row is the fastest kernel, but Llama's few huge activations ruin it.
So both sides are first multiplied by a Hadamard matrix, which leaves the product unchanged and spreads
the outliers out (Ashkboos et al., "QuaRot", 2024).
"""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from knowsim._models.local.prefix_cache import KV_TYPE
from knowsim._models.local.source import Source

_WEIGHTS_FILE = "weights.bin"
_CONTRIB = "com.microsoft"
_ALIGNMENT = 65_536  # Lets every platform map a tensor instead of copying it.
_ROTATION = 128
_KV = helper.np_dtype_to_tensor_dtype(KV_TYPE)


def _hadamard(width: int) -> np.ndarray:
    matrix = np.ones((1, 1))
    while len(matrix) < math.gcd(width, _ROTATION):
        matrix = np.block([[matrix, matrix], [matrix, -matrix]]) / math.sqrt(2)
    return matrix.astype(np.float32)


class _Graph:
    def __init__(self, weights: BinaryIO) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str, extra_outputs: Iterable[str] = (), **attributes: Any) -> str:
        name = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name, *extra_outputs], **attributes))
        return name

    def constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant_{len(self.constants)}"
        if array.nbytes < _ALIGNMENT:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        self.weights.write(bytes(-self.weights.tell() % _ALIGNMENT))
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        place = {"location": _WEIGHTS_FILE, "offset": self.weights.tell(), "length": array.nbytes}
        for key, entry in place.items():
            tensor.external_data.add(key=key, value=str(entry))
        self.weights.write(array.tobytes())
        self.constants.append(tensor)
        return name

    def linear(self, x: str, *matrices: np.ndarray) -> list[str]:
        """The product of x with each (outputs, inputs) matrix."""
        op, constant = self.op, self.constant
        width = matrices[0].shape[1]
        rotation = _hadamard(width)
        x = op(
            "MatMul", op("Reshape", x, constant(np.array([-1, len(rotation)], np.int64))), constant(rotation)
        )
        x = op("Reshape", x, constant(np.array([1, -1, width], np.int64)))
        peak = op("ReduceMax", op("Abs", x), constant(np.array([-1], np.int64)))
        step = op("Div", op("Add", peak, constant(np.float32(1e-20))), "levels")
        one = constant(np.float32(1))
        x = op("QuantizeLinear", op("Div", x, step), one, "zero")
        products = []
        for matrix in matrices:
            rows = (matrix.reshape(-1, len(rotation)) @ rotation).reshape(matrix.shape)
            scales = np.maximum(rows.max(axis=1), -rows.min(axis=1)) / np.float32(127) + np.float32(1e-20)
            if not np.isfinite(scales).all():
                raise ValueError("the weights hold values that are not finite")
            rows /= scales[:, None]
            integers = constant(np.rint(rows, out=rows).astype(np.int8).T)
            product = op("MatMulIntegerToFloat", x, integers, one, constant(scales), "zero", domain=_CONTRIB)
            products.append(op("Mul", product, step))
        return products


def _add_llama(graph: _Graph, source: Source, layers: Iterable[int]) -> str:
    op, constant, config = graph.op, graph.constant, source.config

    def weight(name: str) -> np.ndarray:
        return source.tensor(f"model.{name}.weight")

    def norm(x: str, name: str) -> str:
        epsilon = float(config["rms_norm_eps"])
        return op("SimplifiedLayerNormalization", x, constant(weight(name)), axis=-1, epsilon=epsilon)

    frequencies = float(config["rope_theta"]) ** -(np.arange(0, config["head_dim"], 2) / config["head_dim"])
    angles = np.outer(np.arange(config["max_position_embeddings"]), frequencies)
    rotary = [constant(wave(angles).astype(KV_TYPE)) for wave in (np.cos, np.sin)]
    last = op("Sub", "length", constant(np.array([1], np.int32)))

    x = op("Gather", constant(weight("embed_tokens").astype(np.float16)), "tokens")
    x = op("Cast", x, to=TensorProto.FLOAT)
    for index in layers:
        layer = f"layers.{index}"
        packed = np.concatenate([weight(f"{layer}.self_attn.{part}_proj") for part in "qkv"])
        (qkv,) = graph.linear(norm(x, f"{layer}.input_layernorm"), packed)
        # Despite its name, the list has 0 for the layers that go without rotary embedding.
        rotates = "no_rope_layers" not in config or bool(config["no_rope_layers"][index])
        attended = op(
            "GroupQueryAttention",
            *(op("Cast", qkv, to=_KV), "", "", f"past_{2 * index}", f"past_{2 * index + 1}"),
            *(last, "length", *(rotary if rotates else ())),
            extra_outputs=[f"present_{2 * index}", f"present_{2 * index + 1}"],
            domain=_CONTRIB,
            num_heads=config["num_attention_heads"],
            kv_num_heads=config["num_key_value_heads"],
            do_rotary=int(rotates),
        )
        attended = op("Cast", attended, to=TensorProto.FLOAT)
        if index == config["num_hidden_layers"] - 1:  # From here on only the last position matters.
            x, attended = (
                op("Gather", each, constant(np.array([-1], np.int64)), axis=1) for each in (x, attended)
            )
        x = op("Add", x, *graph.linear(attended, weight(f"{layer}.self_attn.o_proj")))
        normed = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = graph.linear(normed, weight(f"{layer}.mlp.gate_proj"), weight(f"{layer}.mlp.up_proj"))
        hidden = op("Mul", op("QuickGelu", gate, alpha=1.0, domain=_CONTRIB), up)  # With alpha 1 it is SiLU.
        x = op("Add", x, *graph.linear(hidden, weight(f"{layer}.mlp.down_proj")))
    head = "model.embed_tokens.weight" if config.get("tie_word_embeddings") else "lm_head.weight"
    return graph.linear(norm(x, "norm"), source.tensor(head))[0]


def _save(graph: _Graph, inputs: list[Any], outputs: list[Any], path: Path) -> None:
    body = helper.make_graph(graph.nodes, path.stem, inputs, outputs, graph.constants)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB, 1)]
    onnx.save(helper.make_model(body, opset_imports=opsets, ir_version=10), path)


def write_graphs(source: Source, folder: Path, track: Callable[[range], Iterable[int]]) -> None:
    """Write model.onnx, and probe.onnx, which shows whether 8-bit products overflow on a CPU."""
    value, config = helper.make_tensor_value_info, source.config
    precision = [value("levels", TensorProto.FLOAT, []), value("zero", TensorProto.UINT8, [])]
    buffers = range(2 * config["num_hidden_layers"])
    shape = [1, config["num_key_value_heads"], "capacity", config["head_dim"]]
    with (folder / _WEIGHTS_FILE).open("wb") as weights:
        graph = _Graph(weights)
        logits = _add_llama(graph, source, track(range(config["num_hidden_layers"])))
        inputs = [value("tokens", TensorProto.INT64, [1, "new"]), value("length", TensorProto.INT32, [1])]
        inputs += precision + [value(f"past_{i}", _KV, shape) for i in buffers]
        outputs = [value(logits, TensorProto.FLOAT, None)] + [
            value(f"present_{i}", _KV, shape) for i in buffers
        ]
        _save(graph, inputs, outputs, folder / "model.onnx")

        probe = _Graph(weights)
        one = probe.constant(np.float32(1))
        largest = probe.constant(np.full((128, 16), 127, np.int8))
        total = probe.op("MatMulIntegerToFloat", "x", largest, one, one, domain=_CONTRIB)
        inputs = [value("x", TensorProto.UINT8, ["rows", 128])]
        _save(probe, inputs, [value(total, TensorProto.FLOAT, None)], folder / "probe.onnx")
