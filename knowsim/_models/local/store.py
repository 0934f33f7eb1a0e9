"""The cache of converted models. A folder appears there whole or not at all."""

import json
import os
import shutil
import sys
from pathlib import Path

from knowsim._models.local.runtime import require_onnxruntime
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest

# Part of each folder's name, so versions of knowsim that share a cache never read each other's files.
FORMAT_VERSION = 1


def cache_root() -> Path:
    if chosen := os.environ.get("KNOWSIM_CACHE"):
        return Path(chosen).expanduser().absolute()
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches" / "knowsim"
    base = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    return Path(base or Path.home() / ".cache") / "knowsim"


def converted_path(model: str) -> Path:
    """Where the model is kept. A folder whose files change gets a new place."""
    folder = Path(model)
    identity: object = model
    if os.path.isdir(model):
        files = sorted(path for kind in ("json", "jinja", "safetensors") for path in folder.glob(f"*.{kind}"))
        stats = [(path.resolve(), path.stat()) for path in files if path.is_file()]
        identity = [(path, stat.st_size, stat.st_mtime_ns) for path, stat in stats]
    return cache_root() / "models" / f"{folder.name[:60]}-{digest(identity, 10)}-v{FORMAT_VERSION}"


def ensure_converted(model: str) -> Path:
    from filelock import FileLock

    require_onnxruntime()
    target = converted_path(model)
    if target.is_dir():
        return target
    partial = target.with_name(f"{target.name}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.is_dir():  # Another process may have made it while we waited.
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                try:
                    _convert(model, partial)
                    partial.rename(target)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"Cannot prepare the local model {model!r} in {target.parent}: {error}. "
            "Set KNOWSIM_CACHE to a writable folder with free space."
        ) from error
    return target


def _convert(model: str, folder: Path) -> None:
    from jinja2 import TemplateError
    from safetensors import SafetensorError
    from tqdm import tqdm

    from knowsim._models.local.graph import write_graphs
    from knowsim._models.local.source import Source
    from knowsim._models.local.text import ChatTokenizer

    source = Source(model)
    try:
        # The small files come first, so that a model we cannot run costs no large download.
        settings = {"format_version": FORMAT_VERSION, "config": source.config, "chat": source.chat}
        shutil.copyfile(source.file("tokenizer.json"), folder / "tokenizer.json")
        ChatTokenizer(folder / "tokenizer.json", source.chat)
        print(f"Preparing {model} for first use, in {folder.parent}", file=sys.stderr)
        if not source.is_folder:
            print("Downloading its weights; this happens once.", file=sys.stderr)
        size = sum(path.stat().st_size for path in source.weight_files)
        title = f"Converting {size / 1e9:.1f} GB to 8-bit"
        write_graphs(source, folder, lambda layers: tqdm(layers, title, unit="layer", mininterval=1))
    except InputError:
        raise
    except KeyError as error:
        raise source.error(f"its settings lack {error}") from error
    except (SafetensorError, TemplateError, ValueError, TypeError, AttributeError, ArithmeticError) as error:
        raise source.error(f"its files are damaged ({error})") from error
    (folder / "model.json").write_text(json.dumps(settings), encoding="utf-8")
    for path in folder.iterdir():  # Or a power cut could leave a renamed folder of empty files.
        with path.open("rb+") as file:
            os.fsync(file.fileno())
