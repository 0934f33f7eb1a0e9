"""Write whole files or nothing, always as UTF-8."""

import csv
import io
import json
import math
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from knowsim._util.files.text import FilePath

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def write_text(path: FilePath, text: str) -> None:
    """Replace a file in one step, making its folder if need be. A failure leaves the old file as it was."""
    data = text.encode("utf-8")
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():
        target.write_bytes(data)  # A device or pipe, such as /dev/stdout, must not be replaced.
        return
    target = target.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def yaml_text(data: Any) -> str:
    """YAML that `read_document` reads back unchanged, with keys in their given order."""
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    def represent_text(dumper: Dumper, text: str) -> yaml.Node:
        style = "|" if "\n" in text else None
        if re.search("[\x85\u2028\u2029]", text) or re.fullmatch(r"-?[0-9.][-+0-9.eE]*", text):
            style = '"'  # PyYAML would fold these line breaks, and leave 1e3 to be read as a number.
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_list(dumper: Dumper, items: list[Any]) -> yaml.Node:
        on_one_line = all(isinstance(item, int | float) for item in items)
        return dumper.represent_sequence("tag:yaml.org,2002:seq", items, on_one_line)

    Dumper.add_representer(list, represent_list)
    Dumper.add_representer(str, represent_text)
    Dumper.add_multi_representer(float, Dumper.represent_float)
    return yaml.dump(data, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=100)


def write_yaml(path: FilePath, data: Any) -> None:
    write_text(path, yaml_text(data))


def write_jsonl(path: FilePath, records: Iterable[Mapping[str, Any]]) -> None:
    lines = (json.dumps(dict(record), ensure_ascii=False, allow_nan=False) + "\n" for record in records)
    write_text(path, "".join(lines))


def csv_text(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> str:
    """CSV with a header. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    rows = list(rows)
    names = list(dict.fromkeys(name for row in rows for name in row) if columns is None else columns)
    output = io.StringIO()
    writer = csv.writer(output)
    if names:
        writer.writerow(map(_cell, names))
        writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    return output.getvalue()


def write_csv(
    path: FilePath, rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None
) -> None:
    write_text(path, csv_text(rows, columns))


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, int | float):
        return str(value)
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list | tuple) else str(value)
    return f"'{text}" if _FORMULA.match(text) else text
