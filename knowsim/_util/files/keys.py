"""The options and answer keys in a file of questions. A key that could be read in two ways is refused."""

import re
from dataclasses import dataclass
from string import ascii_uppercase

from knowsim._util.errors import InputError
from knowsim._util.files.reading import Ambiguous, Reading, header_of
from knowsim._util.files.rows import Row, as_text, inside, name_key, unpacked

# How a key that is a number is meant: as an option's text, or as its place counted from 0 or from 1.
KEY_ROLES = {"answer_text": None, "answer_index": 0, "answer_number": 1}
CHOICE_KEYS = (
    "correct_letter",
    "answer_letter",
    "correct_option",
    "correct_choice",
    "correct_index",
    "answer_index",
    "answer_idx",
    "correct",
    "label",
    "cop",
)
_MEANINGS = dict(zip(KEY_ROLES, ("an option's text", "a position from 0", "a position from 1"), strict=True))
LETTER = re.compile(r"\(?([A-Za-z])[.)]?")
_OPTIONS = ("options", "choices", "answer_options", "answer_choices", "endings")
_OPTION_COLUMN = re.compile(r"(option|choice|opt|op|ending|answer|ans|)(\d\d?|[a-z])(?:text)?")
_WHOLE = re.compile(r"-?\d{1,9}(\.0)?")
_QUOTED_LIST = re.compile(r"""\[\s*(["'].*["']\s*,?)?\s*\]""", re.DOTALL)


def texts_in(value: object, where: str, *, numbers: bool = False) -> list[str]:
    """A list, which a table's cell writes as ["a", "b"] or as a | b. [0, 1] may be an interval."""
    if isinstance(value, str) and _QUOTED_LIST.fullmatch(value.strip()):
        if isinstance(value := unpacked(value), str):
            raise InputError(f'{where}: {value[:40]!r} should be a list such as ["first", "second"].')
    elif numbers:
        value = unpacked(value)
    values = value.split("|") if isinstance(value, str) else value if isinstance(value, list) else [value]
    if any(isinstance(one, dict | list) for one in values):
        raise InputError(f"{where}: expected text or a list of texts, found {str(value)[:40]!r}.")
    return ["" if one is None or one != one else as_text(one).strip() for one in values]


def flattened(row: Row) -> Row:
    """With its options and key as fields of their own. ARC keeps its options inside the question."""
    if isinstance(row.value("question"), dict) and "stem" in (question := inside(row, "question")):
        fields = {**row, row.find("question") or "": question["stem"], "choices": question.value("choices")}
        return Row(fields, row.where)
    if not (marked := _marked_options(row)):
        return row
    right = [letter for letter, (_, mark) in zip(ascii_uppercase, marked, strict=False) if mark == 1]
    others = {name: value for name, value in row.items() if name not in map(row.find, (*_OPTIONS, "answers"))}
    return Row({"answer": " ".join(right), **others, "choices": [text for text, _ in marked]}, row.where)


def _marked_options(row: Row) -> list[tuple[object, object]]:
    """Options that each say whether they are right, as in BIG-bench, TruthfulQA and quiz tools."""
    if targets := inside(row, "mc1_targets"):
        if isinstance(texts := targets.value("choices"), list) and isinstance(targets.value("labels"), list):
            return list(zip(texts, targets["labels"], strict=False))
        return list(targets.items())
    listed = unpacked(row.value((*_OPTIONS, "answers")))
    entries = (
        [Row(one, row.where) for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []
    )
    marked = [
        (one.value(("text", "answer", "value")), one.value(("correct", "is_correct"))) for one in entries
    ]
    return marked if any(mark for _, mark in marked) else list(inside(row, "target_scores").items())


@dataclass(frozen=True)
class Choices:
    """How one file gives its options and keys. `first` is the number of the first option, if keys count."""

    key: tuple[str, ...]
    listed: tuple[str, ...]
    columns: tuple[str | None, ...]
    lettered: bool = False
    first: int | None = None
    by_text: bool = False

    def options(self, row: Row) -> list[str]:
        options = list(self._labelled(row).values())
        while options and not options[-1]:
            options.pop()
        if "" in options[: len(ascii_uppercase)]:
            raise InputError(f"{row.where}: option {ascii_uppercase[options.index('')]} is missing or empty.")
        if options and not 2 <= len(options) <= len(ascii_uppercase):
            raise InputError(f"{row.where}: a question has 2 to 26 options, or none, not {len(options)}.")
        return options

    def _labelled(self, row: Row) -> dict[str | int, str]:
        """By the file's own labels where it has them, or else by place."""
        listed = unpacked(row.value(self.listed))
        if isinstance(listed, dict) and "text" in (both := Row(listed, row.where)):
            labels, texts = (texts_in(both.value(name), row.where) for name in ("label", "text"))
        elif isinstance(listed, dict):
            labels = sorted(map(str, listed), key=lambda label: (len(label), label.upper()))
            texts = [Row(listed, row.where).text(label) for label in labels]
        elif isinstance(listed, list) and listed and all(isinstance(one, dict) for one in listed):
            entries = [Row(one, row.where) for one in listed]
            labels = [one.text(("label", "key", "id")) for one in entries]
            texts = [one.text(("text", "value", "content")) for one in entries]
        elif listed is not None:
            return dict(enumerate(texts_in(row.value(self.listed), row.where, numbers=True)))
        else:
            return dict(enumerate(row.text(column) if column else "" for column in self.columns))
        if len({label.upper() for label in labels if label}) != len(texts):
            raise InputError(f"{row.where}: each option needs a label of its own.")
        return {label.upper(): text for label, text in zip(labels, texts, strict=False)}

    def place(self, row: Row, options: list[str]) -> int:
        """Which option is right, from 0."""
        key, letters = row.text(self.key, required=True), ascii_uppercase[: len(options)]
        labels = list(self._labelled(row))[: len(options)]
        by_text = [n for n, text in enumerate(options) if text == key]
        by_text = by_text or [n for n, text in enumerate(options) if text.casefold() == key.casefold()]
        mark = m[1].upper() if (m := LETTER.fullmatch(re.sub(r"(?i)^(option|choice)[ _]", "", key))) else key
        marks = labels if mark in labels else list(letters) if labels[0] in (0, "1") else []
        by_mark = [marks.index(mark)] if mark in marks else []
        if self.by_text:
            found = by_text
        elif self.first is not None and _WHOLE.fullmatch(key):
            found = [n for n in [int(float(key)) - self.first] if 0 <= n < len(options)]
        else:
            found = by_mark or by_text if self.lettered or key.isdigit() else by_text or by_mark
        if len(found) != 1:
            fault = "is the text of several options" if found else "is not one of the options"
            raise InputError(
                f"{row.where}: the answer key {key[:60]!r} {fault}. "
                f"Give a letter from A to {letters[-1]}, or one option's text."
            )
        return found[0]

    def places(self, rows: list[Row]) -> dict[int, int]:
        """The right option of each row that can be read this way."""
        found: dict[int, int] = {}
        for number, row in enumerate(rows):
            try:
                found |= {number: self.place(row, options)} if (options := self.options(row)) else {}
            except InputError:
                continue
        return found


def choices_of(rows: list[Row], reading: Reading, usual_keys: tuple[str, ...]) -> Choices:
    """The whole file shows which columns hold the options, and what its keys mean."""
    header = header_of(rows)
    reading.check_named(header)
    role = next((role for role in KEY_ROLES if role in reading.named), "answer")
    key, listed = reading.names(role, (*usual_keys, *CHOICE_KEYS)), reading.names("options", _OPTIONS)
    if role not in reading.named:
        key += tuple(
            name for name in header if re.fullmatch(r"(correct|right)\w*(index|idx|number)", name_key(name))
        )
    columns: tuple[str | None, ...] = ()
    if "+" in (given := reading.named.get("options", "")) and given not in header:
        listed, columns = (), tuple(name.strip() for name in given.split("+"))
    elif not header.find(listed):
        others = tuple(name for name in key if name != "answers")
        # Beside a key, a list of 'answers' is no list of its spellings.
        has_key = _are_marks(rows, others) or header.find(("correct", "correct_answer"))
        if "answers" in header and has_key and _are_lists(rows, "answers"):
            key, listed = others, ("answers",)
        else:
            columns = _option_columns(tuple(header), _are_marks(rows, key))
    if not (header.find(listed) or columns):
        key = reading.names(role, usual_keys)
        series = [
            name for name in header if name_key(name).endswith("1") and f"{name_key(name)[:-1]}2" in header
        ]
        if series and role not in reading.named and _are_marks(rows, key):
            raise Ambiguous(
                f"{reading.file}: {series[0]!r} and the next columns could be options. Name them, as in "
                "--columns options=FIRST+SECOND, or give --columns answer=COLUMN if there are none."
            )
    reading.note(header, options=listed, **{role: key})
    reading.columns |= {"options": "+".join(filter(None, columns))} if columns else {}
    plain = Choices(key, listed, columns)
    keys = [
        str(row.value(key)).strip()
        for row in rows
        if row.value(listed) or any(row.value(c) for c in columns if c)
    ]
    keys = [one for one in keys if one not in ("", "None")]
    if role in KEY_ROLES:
        return Choices(key, listed, columns, first=KEY_ROLES[role], by_text=role == "answer_text")
    is_labelled = any(
        isinstance(unpacked(row.value(listed)), dict) or "label" in str(row.value(listed))[:12]
        for row in rows[:1]
    )
    if (
        keys
        and all(map(_WHOLE.fullmatch, keys))
        and not (is_labelled and len(plain.places(rows)) == len(keys))
    ):
        return _numbered(rows, plain, header, reading)
    # A key such as "A" may also be an option's text.
    return Choices(key, listed, columns, lettered=all(map(LETTER.fullmatch, keys)))


def _numbered(rows: list[Row], plain: Choices, header: Row, reading: Reading) -> Choices:
    """Keys that are numbers: the one meaning that fits the most rows."""
    meanings = {
        role: Choices(plain.key, plain.listed, plain.columns, first=first, by_text=first is None)
        for role, first in KEY_ROLES.items()
    }
    column = header.find(plain.key) or ""
    if name_key(column).endswith(("index", "idx")):
        del meanings["answer_text"]
    fits = {role: one.places(rows) for role, one in meanings.items()}
    best = [role for role in fits if len(fits[role]) == max(map(len, fits.values()))]
    # MMLU as Hugging Face exports it counts from 0, and options that have letters are not counted.
    if "subject" in header and "choices" in header and (best != ["answer_text"]):
        best = ["answer_index"]
    elif "answer_text" in best and plain.columns and not any(map(str.isdigit, plain.columns[0] or "")):
        best = ["answer_text"]
    if any(fits[role] != fits[best[0]] for role in best):
        row = rows[min(fits[best[0]])]
        meant = " or ".join(_MEANINGS[role] for role in best)
        flags = " or ".join(f"{role}={column}" for role in best)
        raise Ambiguous(
            f"{row.where}: the answer key {row.text(column)!r} could be {meant}. "
            f"Give its letter, or say which with --columns {flags}."
        )
    reading.columns[best[0]] = reading.columns.pop("answer")
    return meanings[best[0]]


def _are_marks(rows: list[Row], key: tuple[str, ...]) -> bool:
    keys = [str(row.value(key)).strip() for row in rows]
    return 2 * sum(bool(LETTER.fullmatch(one) or re.fullmatch(r"\d", one)) for one in keys) > len(keys)


def _are_lists(rows: list[Row], name: str) -> bool:
    values = (unpacked(row.value(name)) for row in rows)
    return 2 * sum(
        (isinstance(one, list | dict) and len(one) > 1) or "|" in str(one) for one in values
    ) > len(rows)


def _option_columns(names: tuple[str, ...], keys_are_marks: bool) -> tuple[str | None, ...]:
    """The column of each letter. A lone `x` or `n` is no option, and `answer_1` may be a spelling."""
    families: dict[tuple[str, bool], dict[int, str]] = {}
    for name in names:
        found = _OPTION_COLUMN.fullmatch(name_key(name))
        if (
            not found
            or name_key(name) in ("answers", "ans")
            or (found[1].startswith("ans") and not keys_are_marks)
        ):
            continue
        if found[1] or not found[2].isdigit():
            place = int(found[2]) if found[2].isdigit() else ord(found[2]) - ord("a") + 1
            families.setdefault((found[1], found[2].isdigit()), {})[place] = name
    for places in sorted(families.values(), key=len, reverse=True):
        if places.keys() & {1, 2}:
            return tuple(places.get(place) for place in range(min(1, *places), max(places) + 1))
    return ()


def refuse_bare_letters(keys: list[str], texts: list[str], reading: Reading) -> bool:
    """Letters with no options are no answers. True if the options seem to stand in the questions' text."""
    if not all(re.fullmatch(r"\(?[A-Ea-e]\)?", key) for key in keys) or reading.named.keys() & {
        "answer",
        *KEY_ROLES,
    }:
        return False
    if not any(re.search(r"\b[Bb][.):]", text) for text in texts):
        raise Ambiguous(
            f"{reading.file}: every key is a letter, but no options were found. Name their columns, as in "
            "--columns options=FIRST+SECOND. If the letters are the answers, give --columns answer=COLUMN."
        )
    return True
