"""The store's own faults."""

from posterity.errors import PosterityError


class StoreError(PosterityError):
    """Postgres, or what it holds, forbids the request. Trying again will not help."""


class NoPipelineError(StoreError):
    """Nothing has been stored under the pipeline's name."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f'The database has no pipeline "{name}": fill it with posterity run or posterity replay --save, '
            "or read a file with --ledger."
        )
