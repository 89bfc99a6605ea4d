"""The window's files."""

import mmap
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import PosterityError


class ScratchFile:
    """An array on disk, filled from the front. The file has no name, so it goes with the process however that ends."""

    def __init__(self, folder: Path, kind: np.dtype[Any], capacity: int) -> None:
        self._folder, self._kind, self.length = folder, kind, 0
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
            self._file.truncate(capacity * kind.itemsize)
        except OSError as error:
            raise self._failure(error) from None
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        mapped.madvise(mmap.MADV_RANDOM)
        self.array = np.frombuffer(mapped, kind)

    def append(self, rows: NDArray[Any]) -> None:
        """Written, not stored through the map: on a full disk that would end the process with no message."""
        unwritten = rows.view(np.uint8).data
        try:
            while unwritten:
                unwritten = unwritten[os.write(self._file.fileno(), unwritten) :]
        except OSError as error:
            raise self._failure(error) from None
        self.length += len(rows)

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    def _failure(self, error: OSError) -> PosterityError:
        return PosterityError(
            f"The window cannot be written in {self._folder} ({error.strerror}): free some space or change --state."
        )
