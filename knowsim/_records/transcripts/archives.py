"""Conversations in a zip archive: an Inspect `.eval` log, or a ChatGPT or Claude export as it was sent."""

import io
import re
import struct
import zipfile
from pathlib import Path

from knowsim._util.errors import InputError
from knowsim._util.files import Row, parse_json
from knowsim._util.files.rows import nested, objects_in
from knowsim._util.files.text import MAX_BYTES, MEGABYTE, decode

_HEADERS = ("header.json", "_journal/start.json")
_SAMPLE = re.compile(r"samples/.*\.json")
_CONVERSATIONS = re.compile(r"(.*/)?conversations(-\d+)?\.json")
_ZSTANDARD = 93


def archived_records(path: Path) -> list[Row] | None:
    """None for any other file, such as a workbook."""
    if not path.is_file() or not zipfile.is_zipfile(path):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            names = list(dict.fromkeys(archive.namelist()))
            header = [name for name in _HEADERS if name in names][:1]
            wanted = list(filter((_SAMPLE if header else _CONVERSATIONS).fullmatch, names))
            if sum(archive.getinfo(name).file_size for name in header + wanted) > MAX_BYTES:
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES // MEGABYTE} MB.")
            files = {f"{path}, {name}": _member(archive, name, path) for name in header + wanted}
    except InputError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise InputError(f"{path}: not a readable archive. It may be damaged or cut short.") from error
    values = [parse_json(decode(data, where), where) for where, data in files.items()]
    if header:
        return [Row({**nested(values[0], str(path)), "samples": values[1:]}, str(path))]
    lists = (Row({"record": value}, where) for where, value in zip(files, values, strict=True))
    return [row for one in lists for row in objects_in(one, "record")] or None


def _member(archive: zipfile.ZipFile, name: str, path: Path) -> bytes:
    entry = archive.getinfo(name)
    if entry.compress_type != _ZSTANDARD:
        return archive.read(entry)
    import zstandard  # The zipfile module reads this method only from Python 3.14.

    with path.open("rb") as stream:
        stream.seek(entry.header_offset + 26)
        stream.seek(sum(struct.unpack("<HH", stream.read(4))), io.SEEK_CUR)
        packed = stream.read(entry.compress_size)
    return zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True).read(entry.file_size)
