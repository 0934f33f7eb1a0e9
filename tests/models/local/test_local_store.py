import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest

from knowsim._models.local import LocalChat, graph
from knowsim._models.local.store import cache_root, converted_path
from knowsim._util.errors import InputError


def cached_folders():
    return [path for path in cache_root().glob("models/*") if path.is_dir()]


def test_callers_at_once_convert_once_and_report_on_stderr(tiny, capsys):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: LocalChat(model=str(tiny)).prepare(), range(3)))
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("Preparing")) == ("", 1)
    assert cached_folders() == [converted_path(str(tiny))]


def test_the_hub_is_not_asked_again_once_converted(tiny, monkeypatch):
    asked = []

    def download(model, name):
        asked.append(name)
        return (tiny / name).resolve(strict=True)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    first = asyncio.run(LocalChat(model="owner/tiny").ainvoke("hello", seed=1))
    assert {"a.safetensors", "b.safetensors"} <= set(asked)
    asked.clear()
    assert LocalChat(model="owner/tiny").invoke("hello", seed=1).content == first.content
    assert not asked


def test_a_model_that_the_hub_lacks_is_named(tiny, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_: (tiny / "absent").read_bytes())
    with pytest.raises(InputError, match=r"'owner/absent': config\.json could not be downloaded"):
        asyncio.run(LocalChat(model="owner/absent").ainvoke("hello"))


def test_an_interrupted_or_killed_conversion_starts_again(tiny, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    chat = LocalChat(model=str(tiny))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(graph, "_save", interrupt)
        chat.prepare()
    assert cached_folders() == []
    target = converted_path(chat.model)
    target.with_name(f"{target.name}.partial").joinpath("left over").mkdir(parents=True)
    chat.prepare()
    assert cached_folders() == [target]


def test_a_changed_folder_is_converted_again(tiny):
    chat = LocalChat(model=str(tiny), max_tokens=1)
    assert chat.invoke("abc").usage_metadata["input_tokens"] == 4
    (tiny / "chat_template.jinja").write_text("{{ messages[0].content * 2 }}", encoding="utf-8")
    assert chat.invoke("abc").usage_metadata["input_tokens"] == 6


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", b"{", "config.json is not valid JSON"),
        ("config.json", b"[]", "JSON object"),
        ("config.json", b'{"model_type": "llama"}', "lack 'num_attention_heads'"),
        ("config.json", {"model_type": "gpt2"}, "model_type 'gpt2'"),
        ("config.json", {"rope_scaling": {"rope_type": "llama3"}}, "rope_type 'llama3'"),
        ("config.json", {"rope_scaling": {"type": "linear"}}, "rope_type 'linear'"),
        ("config.json", {"num_hidden_layers": 2}, "lack model.layers.1"),
        ("chat_template.jinja", None, "no chat template"),
        ("chat_template.jinja", b"{% for", "damaged"),
        ("tokenizer.json", b"{}", "damaged"),
        ("a.safetensors", b"cut short", "damaged"),
        ("b.safetensors", None, "has no b.safetensors"),
        ("model.safetensors.index.json", None, "has no model.safetensors"),
    ],
)
def test_a_bad_folder_gets_one_message_and_leaves_nothing(tiny, name, change, cause):
    path = tiny / name
    if change is None:
        path.unlink()
    else:
        is_patch = isinstance(change, dict)
        path.write_bytes(json.dumps(json.loads(path.read_bytes()) | change).encode() if is_patch else change)
    with pytest.raises(InputError, match=cause) as caught:
        LocalChat(model=str(tiny)).prepare()
    assert tiny.name in str(caught.value)
    assert cached_folders() == []


@pytest.mark.parametrize("model", ["", "./missing", "no such thing", "/missing/folder"])
def test_a_name_that_is_neither_folder_nor_id_is_refused(tiny, model):
    with pytest.raises(InputError, match="neither a folder nor"):
        LocalChat(model=model).prepare()


def test_a_chat_template_cannot_reach_python(tiny):
    (tiny / "chat_template.jinja").write_text("{{ messages.__class__.__name__ }}", encoding="utf-8")
    with pytest.raises(InputError, match="unsafe"):
        LocalChat(model=str(tiny)).invoke("hello")


def test_an_unusable_or_damaged_cache_says_what_to_do(tiny, monkeypatch):
    chat = LocalChat(model=str(tiny))
    chat.prepare()
    (converted_path(chat.model) / "model.onnx").write_bytes(b"cut short")
    with pytest.raises(InputError, match="Delete that folder"):
        chat.invoke("hello")
    monkeypatch.setenv("KNOWSIM_CACHE", str(tiny / "config.json"))
    with pytest.raises(InputError, match="Set KNOWSIM_CACHE"):
        chat.prepare()
