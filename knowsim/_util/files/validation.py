"""Data to pydantic models, with one message that names the place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files.rows import Row, WrittenFloat, as_text, name_key

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")
Place = tuple[str | int, ...]


def check_version(data: Any, current: int, where: str) -> None:
    """Refuse data in a newer format. Data with no `format_version` is taken to be current."""
    if not isinstance(data, Mapping):
        raise InputError(f"{where}: expected keys and values, found {str(data)[:40]!r}.")
    version = Row(data, where).number("format_version")
    if version is None:
        return
    if version < 1 or not version.is_integer():
        raise InputError(f"{where}: format_version should be a whole number from 1, not {version:g}.")
    if version > current:
        raise InputError(
            f"{where}: format_version {version:g} is newer than this knowsim reads ({current}). "
            "Upgrade knowsim."
        )


def validate(model: type[Model], data: Any, where: str) -> Model:
    """An instance of the model. Unknown keys are refused unless its `extra` is ignore or allow."""
    from pydantic import ValidationError

    fitted = _fit(data, model, where, ())
    try:
        return model.model_validate(fitted)
    except ValidationError as failure:
        errors = failure.errors(include_url=False)
        # Of a union's complaints about one value, the deepest is about the form that was meant.
        rivals = [error for error in errors if error["loc"][:1] == errors[0]["loc"][:1]]
        error = max(rivals, key=lambda error: len(_real_place(fitted, error["loc"])))
        place = _real_place(fitted, error["loc"])
        cause = error["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
        if error["type"] == "missing":
            cause = f"{error['loc'][-1]!r} is missing"
        elif error["type"] in ("model_type", "dict_type", "model_attributes_type"):
            cause = f"expected keys and values, found {str(error['input'])[:40]!r}"
        elif error["type"] == "extra_forbidden":
            cause = "unknown key"
        elif error["msg"].startswith("Input ") and not isinstance(error["input"], dict | list):
            cause += ", but is empty" if error["input"] is None else f", not {repr(error['input'])[:60]}"
        raise InputError(f"{_at(where, place)}: {cause}{'' if cause.endswith('?') else '.'}") from None


def _at(where: str, place: Place) -> str:
    return ", ".join([where, *(f"item {step + 1}" if isinstance(step, int) else step for step in place)])


def _real_place(data: Any, location: Place) -> Place:
    """The steps that exist in the data: pydantic also lists the members of unions."""
    place = []
    for step in location:
        in_list = isinstance(data, list | tuple) and isinstance(step, int) and step < len(data)
        if in_list or (isinstance(data, Mapping) and step in data):
            data = data[step]
            place.append(step)
    return tuple(place)


def _options(annotation: Any) -> list[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _options(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return [option for member in get_args(annotation) for option in _options(member)]
    return [] if annotation is NoneType else [annotation]


def _is_kind(option: Any, kinds: Any) -> bool:
    origin = get_origin(option) or option
    return isinstance(origin, type) and origin is not str and issubclass(origin, kinds)


def _fit(value: Any, annotation: Any, where: str, place: Place) -> Any:
    """Respell keys and choices as the model has them, and give text fields the text that was written."""
    from pydantic import BaseModel

    options = _options(annotation)
    if isinstance(value, Mapping):
        shapes = [option for option in options if _is_kind(option, BaseModel | Mapping)]
        if len(shapes) == 1 and _is_kind(shapes[0], BaseModel):
            return _fit_model(value, shapes[0], where, place)
        arguments = get_args(shapes[0]) if len(shapes) == 1 else ()
        keys, items = arguments if len(arguments) == 2 else (Any, Any)
        fitted = {
            _fit(key, keys, where, place): _fit(item, items, where, (*place, str(key)))
            for key, item in value.items()
        }
        if len(fitted) < len(value):
            raise InputError(f"{_at(where, place)}: a key is given twice, in different spellings.")
        return fitted
    if isinstance(value, list):
        shapes = [option for option in options if _is_kind(option, Sequence | set | frozenset)]
        kinds = {kind for shape in shapes for kind in get_args(shape) if kind is not ...}
        items = kinds.pop() if len(kinds) == 1 else Any
        return [_fit(item, items, where, (*place, index)) for index, item in enumerate(value)]
    if isinstance(value, str) and str not in options:
        choices = [
            choice for option in options if get_origin(option) is Literal for choice in get_args(option)
        ]
        same = [
            choice for choice in choices if isinstance(choice, str) and name_key(choice) == name_key(value)
        ]
        return same[0] if len(same) == 1 else value
    if isinstance(value, int | float) and str in options and not {int, float, bool, Any} & set(options):
        return as_text(value)
    if isinstance(value, bool) and options and all(option in (int, float) for option in options):
        raise InputError(f"{_at(where, place)}: should be a number, not {as_text(value)}.")
    return float(value) if isinstance(value, WrittenFloat) else value


def _fit_model(data: Mapping[Any, Any], model: type[BaseModel], where: str, place: Place) -> dict[str, Any]:
    known: dict[str, tuple[str, Any]] = {}
    for name, field in model.model_fields.items():
        alias = field.validation_alias
        spellings = [one for one in getattr(alias, "choices", [alias]) if isinstance(one, str)] or [name]
        known.update({name_key(one): (spellings[0], field.annotation) for one in (name, *spellings)})
    # A model that reshapes its input may take keys that are not its fields.
    reshapes = any(
        one.info.mode != "after" for one in model.__pydantic_decorators__.model_validators.values()
    )
    closed = model.model_config.get("extra", "forbid") == "forbid" and not reshapes
    fitted: dict[str, Any] = {}
    for key, value in data.items():
        if closed and name_key(key) not in known:
            names = {name for name, _ in known.values()}
            raise InputError(f"{_at(where, place)}: {unknown_name('key', str(key), names)}")
        name, annotation = known.get(name_key(key), (key, Any))
        if name in fitted:
            raise InputError(f"{_at(where, place)}: the key {name!r} is given twice.")
        fitted[name] = _fit(value, annotation, where, (*place, name))
    return fitted
