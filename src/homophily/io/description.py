"""Reading a TOML file, or a mapping with the same keys, as a validated description."""

import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from homophily.io.files import File, find_files, is_path
from homophily.io.labels import spell
from homophily.io.text import as_utf8
from homophily.support.errors import InputError
from homophily.support.wording import listing


class Description(BaseModel):
    """A frozen model that refuses keys it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        return check_keys(data, cls.model_fields)

    def input_files(self) -> list[Path]:
        """Every file that it, or a description inside it, reads, each once. A missing one is an error."""
        return list(dict.fromkeys(file.path for source in _sources(self) for file in find_files(source, role="input")))


def check_keys(data: Any, known: Collection[str]) -> Any:
    """Refuse a mapping with a key that is not known."""
    if isinstance(data, Mapping) and (unknown := [key for key in data if key not in known]):
        raise ValueError(f"there is no key {unknown[0]!r}. The keys are {listing(known, 30)}")
    return data


def _sources(value: Any) -> Iterator[Any]:
    if isinstance(value, Description):
        for name, inner in value:
            yield from ([inner] if is_path(inner) else []) if name == "file" else _sources(inner)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _sources(inner)


def _from_base(source: Any, info: ValidationInfo) -> Any:
    base = (info.context or {}).get("base")
    if not is_path(source):
        return source
    paths = source if isinstance(source, list | tuple) else [source]
    return [os.path.join(base or "", os.path.expanduser(path)) for path in paths]


def as_texts(values: Any) -> Any:
    """One value or several as a list of text."""
    if isinstance(values, Mapping):
        return values
    return [spell(value) for value in (values if isinstance(values, list | tuple | range | set) else [values])]


type Location = Annotated[Any, AfterValidator(_from_base)]
"""Paths, which become relative to the file that names them, or a frame. A field of this type is called `file`."""


type Texts = Annotated[list[str], BeforeValidator(as_texts)]
"""A list of labels; a lone label or number stands for a list of one."""


def describe[Model: BaseModel](model: type[Model], source: Any, *, name: str = "the description") -> Model:
    """Validate a TOML file or a mapping as `model`. Paths in a file are relative to that file."""
    if isinstance(source, model):
        return source
    base = None
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        name, base = str(source), os.path.dirname(path)
        try:
            source = tomllib.loads(as_utf8(File(path).read(), name).decode())
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{name} is not valid TOML: {error}.") from error
    try:
        return model.model_validate(source, context={"base": base})
    except ValidationError as error:
        first = error.errors()[0]
        steps = [step for step in first["loc"] if not str(step).startswith("(")]
        place = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
        reason = "it is missing" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        if first["type"] not in ("missing", "value_error") and isinstance(first["input"], str | int | float):
            reason += f", not {first['input']!r}"
        raise InputError(f"{name}{', ' + place if place else ''}: {reason.rstrip('.')}.") from None
