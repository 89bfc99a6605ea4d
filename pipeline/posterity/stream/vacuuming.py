"""Vacuuming beside the snapshots, which are slower on a bloated table. Nothing else depends on it."""

import asyncio
import time
from contextlib import suppress

from posterity.errors import PosterityError
from posterity.store.database import Database

_LEAST_REST_S = 5
_REST_PER_SECOND_OF_WORK = 20
"""A reader's long transaction keeps dead rows from going, and must not set this spinning."""


async def keep_vacuuming(database: Database) -> None:
    worked_s = 0.0
    while True:
        await asyncio.sleep(max(_LEAST_REST_S, worked_s * _REST_PER_SECOND_OF_WORK))
        began = time.monotonic()
        with suppress(PosterityError):  # the snapshots report what is wrong with Postgres
            await asyncio.to_thread(database.vacuum)
        worked_s = time.monotonic() - began
