"""Bytes to text, whichever way the file was saved."""

import codecs
import logging
import os
import re
from pathlib import Path

from knowsim._util.errors import InputError

FilePath = str | os.PathLike[str]
MEGABYTE = 1_000_000
MAX_BYTES = 200 * MEGABYTE
MAX_DEPTH = 64
ZIP_START = b"PK\x03\x04"

# UTF-32's marks come first, since one of them starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    ZIP_START: "a workbook or zip archive",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
}
_log = logging.getLogger("knowsim")


def read_bytes(path: FilePath, limit: int = MAX_BYTES) -> bytes:
    file = Path(path).expanduser()
    try:
        if file.is_dir():
            raise InputError(f"{path}: this is a folder, not a file.")
        with file.open("rb") as stream:
            # A pipe has no size, so the read is bounded too.
            data = None if os.fstat(stream.fileno()).st_size > limit else stream.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if data is None or len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB. Split it.")
    return data


def read_text(path: FilePath) -> str:
    """A file's text, with no byte-order mark and with `\\n` line ends."""
    return decode(read_bytes(path), path)


def decode(data: bytes, path: FilePath) -> str:
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise InputError(f"{path}: this is {kind}, not text. Unpack it, or save it as UTF-8 text.")
    declared = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _unmarked_utf16(data)
    try:
        text = data.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        text = _decode_legacy(data, path, declared, error)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: holds a zero byte, so it is damaged or is not text.")
    # Files joined with `cat` keep a mark at the start of each part.
    text = re.sub(r"\r\r\n|\r\n?", "\n", text).lstrip("\ufeff").replace("\n\ufeff", "\n")
    return text.removesuffix("\x1a")


def _unmarked_utf16(data: bytes) -> str | None:
    head = data[:2000]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 20:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _decode_legacy(data: bytes, path: FilePath, declared: str | None, error: UnicodeDecodeError) -> str:
    """Windows-1252, but only when the file cannot be damaged UTF-8 or another script's code page."""
    partly_utf8 = not data.decode("utf-8", errors="ignore").isascii()
    cut_short = error.reason == "unexpected end of data"
    if not (declared or partly_utf8 or cut_short or re.search(rb"[\x80-\xff]{4}", data)):
        try:
            text = data.decode("cp1252")
        except UnicodeDecodeError:
            pass
        else:
            _log.warning("%s is not UTF-8, so it was read as Windows-1252. Check its accents.", path)
            return text
    line = data.count(b"\n", 0, error.start) + 1
    raise InputError(
        f"{path}, line {line}: not valid {(declared or 'utf-8').upper()}. "
        "The file is cut short or has another encoding: save it as UTF-8."
    ) from None


def too_deep(where: str) -> InputError:
    return InputError(f"{where}: nested deeper than the limit of {MAX_DEPTH} levels.")
