"""Turns drawn numbers into the events that users see."""

import binascii

import numpy as np
import polars as pl
import pyarrow as pa

from posterity.events.simulation.draw import OUTCOME_TYPES
from posterity.events.simulation.world import COUNTRIES, DEVICES, PLACEMENTS, World


class Renderer:
    """Ids are a function of `salts` and the serial. Times are whole milliseconds, as numbers if `epoch`."""

    def __init__(self, world: World, salts: np.typing.NDArray[np.uint64], epoch: bool) -> None:
        self._names, self._salts = world.names, salts
        time_ms = pl.col("time_us") // 1000
        self._time = time_ms if epoch else time_ms.cast(pl.Datetime("ms", "UTC"))

    def impressions(self, drawn: pl.DataFrame) -> pl.DataFrame:
        return drawn.select(
            id=self._ids(drawn["serial"]),
            time=self._time,
            ad=self._names.gather(drawn["ad"]),
            placement=pl.Series(list(PLACEMENTS)).gather(drawn["placement"]),
            country=pl.Series(list(COUNTRIES)).gather(drawn["country"]),
            device=pl.Series(list(DEVICES)).gather(drawn["device"]),
        )

    def outcomes(self, drawn: pl.DataFrame) -> pl.DataFrame:
        ids = self._ids(drawn["serial"])
        return drawn.select(
            type=pl.Series(OUTCOME_TYPES).gather(drawn["type"]),
            impression_id=ids,
            time=self._time,
            order_id=pl.when(pl.col("type") != OUTCOME_TYPES.index("click")).then("order-" + ids.str.head(16)),
            amount="amount",
        )

    def _ids(self, serials: pl.Series) -> pl.Series:
        """32 hex digits by SplitMix64, which is a bijection, so no two serials share an id."""
        words = serials.to_numpy().view(np.uint64)[:, None] * np.uint64(0x9E3779B97F4A7C15) + self._salts
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            words ^= words >> np.uint64(shift)
            words *= np.uint64(factor)
        digits = pa.py_buffer(binascii.hexlify(words.astype("<u8", copy=False).tobytes()))
        return pl.Series(pa.Array.from_buffers(pa.binary(32), len(serials), [None, digits])).cast(pl.String)


def as_json(events: pl.DataFrame) -> pl.Series:
    """One JSON object an event, without the fields that its type lacks."""
    text = events.select(pl.struct(pl.all()).struct.json_encode()).to_series()
    return text.str.replace_all(r',"\w+":null', "") if "type" in events.columns else text
