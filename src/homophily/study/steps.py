"""Checkpoints: each finished step is saved under a digest of its inputs, so that a rerun does only what is new."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import as_completed
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from homophily import __version__
from homophily.io.checksums import seal, seal_holds
from homophily.io.staging import atomic_file
from homophily.study.executors import Submit
from homophily.support.feedback import progress

FORMAT = 2
"""Part of every key: raise it when a step's outputs change."""

type Output = dict[str, Any]
"""What a step gives: arrays of numbers, and values that JSON can hold."""


def key_of(*values: Any) -> str:
    """A digest of arrays, dataclasses, containers and plain values, and of the package's version."""
    digest = hashlib.sha256()
    for piece in _pieces((FORMAT, __version__, values)):
        digest.update(piece)
    return digest.hexdigest()[:32]


def _pieces(value: Any) -> Iterator[Any]:
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype.str}{value.shape}".encode()
        yield np.ascontiguousarray(value).ravel()
    elif isinstance(value, Mapping | list | tuple | np.ndarray):
        yield f"[{len(value)}]".encode()
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _pieces(item)
    else:
        yield f"{json.dumps(value)},".encode()


@dataclass
class Steps:
    """Runs steps, or finds them in a folder. Only this process touches the folder, so workers need not share it."""

    folder: Path
    submit: Submit
    record: dict[str, dict[str, str]] = field(default_factory=dict)
    """By stage and name, the key of each finished step."""
    reused: int = 0

    def here(self, stage: str, inputs: Any, compute: Callable[[], Output]) -> Output:
        """A step that runs in this process. `inputs` stands for all that it depends on."""
        key = key_of(stage, inputs)
        return self._find(stage, "", key) or self._save(stage, "", key, compute())

    def each(
        self, stage: str, function: Callable[..., Output], arguments: Mapping[str, tuple[Any, ...]]
    ) -> tuple[dict[str, Output], dict[str, Exception]]:
        """A task for each name, started in the order given. Returns the outputs, and the errors of those that failed.

        Both are in the order given. Failures are not saved, so a rerun tries them again.
        """
        keys = {name: key_of(stage, own) for name, own in arguments.items()}
        done = {name: found for name, key in keys.items() if (found := self._find(stage, name, key))}
        running = {self.submit(function, *own): name for name, own in arguments.items() if name not in done}
        failed = {}
        with progress(stage.capitalize(), len(running)) as advance:
            for future in as_completed(running):
                name = running[future]
                try:
                    output = future.result()
                except Exception as error:
                    failed[name] = error
                else:
                    done[name] = self._save(stage, name, keys[name], output)
                advance(1)
        return {n: done[n] for n in arguments if n in done}, {n: failed[n] for n in arguments if n in failed}

    def _path(self, stage: str, key: str) -> Path:
        return self.folder / f"{stage}-{key}.npz"

    def _find(self, stage: str, name: str, key: str) -> Output | None:
        """A step that is absent or damaged is computed again."""
        path = self._path(stage, key)
        if not (path.is_file() and seal_holds(path)):
            return None
        with np.load(path) as stored:
            arrays = dict(stored)
        plain = json.loads(arrays.pop("json").tobytes())
        self.record.setdefault(stage, {})[name] = key
        self.reused += 1
        return arrays | plain

    def _save(self, stage: str, name: str, key: str, output: Output) -> Output:
        """Returns the output as a rerun will find it."""
        arrays: Output = {n: np.ascontiguousarray(v) for n, v in output.items() if isinstance(v, np.ndarray)}
        plain = json.dumps({n: value for n, value in output.items() if n not in arrays})
        with atomic_file(self._path(stage, key)) as path:
            np.savez(path, json=np.frombuffer(plain.encode(), np.uint8), **arrays)
            seal(path)
        self.record.setdefault(stage, {})[name] = key
        return arrays | json.loads(plain)
