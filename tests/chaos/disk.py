"""A disk for the workers' state that can be filled: a small tmpfs if this user may mount one."""

import os
import resource
import shutil
import subprocess
from contextlib import contextmanager, suppress

from devkit.processes import Guard, call


class Tmpfs:
    kind = "a tmpfs"

    def __init__(self, folder):
        self.folder = folder

    def fill(self, workers):
        """Call it again and again, since a worker that dies frees its files."""
        with suppress(OSError), open(self.folder / "ballast", "ab") as ballast:
            os.posix_fallocate(ballast.fileno(), ballast.tell(), shutil.disk_usage(self.folder).free)

    def free(self, workers):
        (self.folder / "ballast").unlink(missing_ok=True)


class FileSizeLimit:
    kind = "a limit on the size of files"

    def __init__(self, folder):
        self.folder = folder

    def fill(self, workers):
        self._limit(workers, 16_384)

    def free(self, workers):
        self._limit(workers, resource.getrlimit(resource.RLIMIT_FSIZE)[0])

    def _limit(self, workers, size):
        for worker in workers:
            with suppress(ProcessLookupError):
                if worker.running:
                    resource.prlimit(
                        worker.pid, resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1])
                    )


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=512m", "tmpfs", folder], capture_output=True).returncode:
        yield FileSizeLimit(folder)
        return
    guard = Guard('umount -l "$1"', folder)
    try:
        yield Tmpfs(folder)
    finally:
        call(["umount", "-l", folder])
        guard.dismiss()
