"""The Llama forward pass in plain 32-bit numpy, to check the 8-bit graph against."""

from threading import Event

import numpy as np


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def reference_probabilities(source, tokens):
    """The next-token distribution at every position."""
    config, count = source.config, len(tokens)
    size = config["head_dim"]
    angles = np.outer(np.arange(count), config["rope_theta"] ** -(np.arange(0, size, 2) / size))
    cos, sin = np.cos(angles).astype("f4"), np.sin(angles).astype("f4")
    future = np.triu(np.full((count, count), -np.inf, "f4"), 1)

    def weight(name):
        return source.tensor(f"model.{name}.weight")

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"]) * weight(name)

    def heads(x, name):
        split = (x @ weight(name).T).reshape(count, -1, size).swapaxes(0, 1)
        return split.repeat(config["num_attention_heads"] // len(split), axis=0)

    def rotate(x):
        a, b = np.split(x, 2, axis=-1)
        return np.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1)

    x = weight("embed_tokens")[tokens]
    for index in range(config["num_hidden_layers"]):
        layer = f"layers.{index}"
        normed = norm(x, f"{layer}.input_layernorm")
        q, k, v = (heads(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv")
        if "no_rope_layers" not in config or config["no_rope_layers"][index]:
            q, k = rotate(q), rotate(k)
        attended = softmax(q @ k.swapaxes(1, 2) / size**0.5 + future) @ v
        x = x + attended.swapaxes(0, 1).reshape(count, -1) @ weight(f"{layer}.self_attn.o_proj").T
        normed = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = (normed @ weight(f"{layer}.mlp.{part}_proj").T for part in ("gate", "up"))
        x = x + (gate * (1 + np.tanh(gate / 2)) / 2 * up) @ weight(f"{layer}.mlp.down_proj").T
    return softmax(norm(x, "norm") @ weight("embed_tokens").T)


def compare(engine, expected, tokens, start):
    """Mean KL divergence from the reference, and how often both pick the same token, from `start` on."""
    actual = np.array([softmax(engine.logits(tokens[: i + 1], Event())) for i in range(start, len(tokens))])
    expected = expected[start:].astype("f8") + 1e-30
    divergence = (expected * np.log(expected / actual)).sum(-1).mean()
    return float(divergence), float((actual.argmax(-1) == expected.argmax(-1)).mean())


def sample_tokens(engine):
    """A question and its answer, and where the answer starts."""
    question = "Why is it warmer in summer? I think it is because we are closer to the Sun."
    answer = (
        "Distance is not the cause. The Earth's axis leans about 23 degrees, so for half of the year your "
        "hemisphere is tipped toward the Sun. Sunlight then arrives at a steeper angle and the days are "
        "longer, so each square metre of ground gets more energy. In fact the Earth is closest to the Sun "
        "in January, when it is winter in the north and summer in Australia."
    )
    messages = [{"role": "user", "content": question}]
    return engine.tokenizer.encode(messages, answer), len(engine.tokenizer.encode(messages))
