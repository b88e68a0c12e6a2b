"""NetCDF files of several groups, sealed with a checksum: the container of a saved fit and of a saved study."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import h5py
import xarray as xr

from homophily.io.checksums import seal, seal_holds
from homophily.support.errors import InputError

_CHECKSUM = {"homophily_checksum": "The last 64 bytes are the SHA-256 of all bytes before the last 82."}


@dataclass(frozen=True)
class StoredFormat:
    """One kind of stored result."""

    noun: str
    """What messages call it."""
    attribute: str
    """The attribute of the root group that holds the format's version."""
    version: int

    def write(self, path: Path, groups: Mapping[str, xr.Dataset]) -> None:
        """Write the groups, whose root is `/`."""
        root = groups["/"].assign_attrs({self.attribute: self.version, **_CHECKSUM})
        # HDF5 gets no file of its own: after a failed write it cannot close one, and may crash the process.
        # Under a Dask client, xarray would ask its scheduler for a lock on that memory, which fails.
        dask = sys.modules.get("dask")
        with dask.config.set(scheduler="synchronous") if dask else nullcontext():
            path.write_bytes(xr.DataTree.from_dict({**groups, "/": root}).to_netcdf(engine="h5netcdf"))
        seal(path)

    def check_replaceable(self, path: Path) -> None:
        """Refuse a path at which there is a file of another kind."""
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(2**20)
            if start and not (start.startswith(b"\x89HDF") and self.attribute.encode() in start):
                raise InputError(
                    f"{path} would be overwritten, and it is not a saved {self.noun}. Choose another name."
                )

    @contextmanager
    def open(self, path: Path) -> Iterator[xr.DataTree]:
        """The groups of a file that is whole. If the block misses something in them, that is an `InputError` too."""
        try:
            self._check(path)
            with xr.open_datatree(path, engine="h5netcdf", phony_dims="sort") as tree:
                yield tree
        except InputError:
            raise
        except PermissionError as error:
            raise InputError(f"Cannot open {path}: permission denied.") from error
        except (OSError, KeyError, ValueError, RuntimeError) as error:
            cause = f"it is not a saved {self.noun}, or it is damaged" if path.exists() else "there is no such file"
            raise InputError(f"Cannot open {path}: {cause}.") from error

    def _check(self, path: Path) -> None:
        """The seal comes first, since HDF5 can hang on a damaged file. Format 1 had none."""
        holds = seal_holds(path)
        if holds is not False:
            with h5py.File(path) as file:
                version, sealed = file.attrs[self.attribute], _CHECKSUM.keys() <= file.attrs.keys()
            if version > self.version:
                raise InputError(f"{path} was saved by a later homophily, in a newer format. Upgrade to open it.")
            if holds or not sealed:
                return
        raise InputError(
            f"Cannot open {path}: it is damaged, or another program has changed it, for it fails its checksum. "
            f"Copy it again from its source, or run the {self.noun} again."
        )
