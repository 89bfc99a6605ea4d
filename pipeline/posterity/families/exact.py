"""Sums of squares and products that neither wrap nor cancel.

A value is below 10^24, so a product needs 160 bits. It is kept as three sums, `high`, `middle` and `low`, that stand
for high * 10^24 + middle * 10^12 + low.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np
import polars as pl

from posterity.families.arrays import Array, ratio

LIMIT = 10**24
_BASE = 10**12
_LIMBS = ("high", "middle", "low")


def whole(number: int) -> pl.Expr:
    return pl.lit(number, dtype=pl.Int128)


def scaled(number: float, unit: int) -> int | None:
    """A number as it was written, in whole units."""
    return round(Fraction(str(number)) * unit) if math.isfinite(number) else None


def column(cells: pl.DataFrame, sums: str | pl.Expr) -> Array:
    """Exact integers as the nearest floats."""
    return cells.select(sums).to_series().cast(pl.Float64).to_numpy()


def product_limbs(name: str, x: pl.Expr, y: pl.Expr) -> dict[str, pl.Expr]:
    """The three statistics of x * y, each at most 2 * 10^24 in size."""
    x_high, y_high = x // whole(_BASE), y // whole(_BASE)
    x_low, y_low = x - x_high * whole(_BASE), y - y_high * whole(_BASE)
    middle = x_high * x_low * whole(2) if x is y else x_high * y_low + x_low * y_high
    return {f"{name}_high": x_high * y_high, f"{name}_middle": middle, f"{name}_low": x_low * y_low}


def centre(cells: pl.DataFrame, total: str) -> pl.DataFrame:
    """`nearest`, the whole number closest to the mean, and `rest`, which is the total less n times that."""
    n = pl.col("n").clip(lower_bound=1)
    nearest = cells.select("n", total, nearest=(pl.col(total) + n // whole(2)) // n)
    return nearest.select("n", "nearest", rest=pl.col(total) - pl.col("n") * pl.col("nearest"))


def mean_of(centred: pl.DataFrame) -> Array:
    return column(centred, "nearest") + ratio(column(centred, "rest"), column(centred, "n"), 0.0)


def scatter_of(cells: pl.DataFrame, name: str, x: pl.DataFrame, y: pl.DataFrame) -> Array:
    """The sum of (x - mean x)(y - mean y), from the limbs called `name` and the `centre` of each.

    The sum about the nearest whole numbers is found in integers. What then remains to take off, rest^2 / n, is at
    most half of it.
    """
    frame = cells.select("n", *(f"{name}_{limb}" for limb in _LIMBS)).with_columns(
        x=x["nearest"], y=y["nearest"], x_rest=x["rest"], y_rest=y["rest"]
    )
    centres = product_limbs(name, pl.col("x"), pl.col("y"))
    high, middle, low = (pl.col(limb) - pl.col("n") * product for limb, product in centres.items())
    low = low - pl.col("x") * pl.col("y_rest") - pl.col("y") * pl.col("x_rest")
    about_nearest = _recombine(frame.lazy().select(high=high, middle=middle, low=low))
    return about_nearest - ratio(column(x, "rest") * column(y, "rest"), column(x, "n"), 0.0)


def _recombine(limbs: pl.LazyFrame) -> Array:
    """Carries until the lower limbs are within half of the next one's unit, so that adding them cannot cancel."""
    for lower, upper in (("low", "middle"), ("middle", "high")):
        limbs = limbs.with_columns(carry=(pl.col(lower) + whole(_BASE // 2)) // whole(_BASE)).with_columns(
            pl.col(lower) - pl.col("carry") * whole(_BASE), pl.col(upper) + pl.col("carry")
        )
    carried = limbs.collect()
    return column(carried, "high") * 1e24 + column(carried, pl.col("middle") * whole(_BASE) + pl.col("low"))


def transformed(x: pl.Expr, function: Callable[[Array], Array], unit_in: int, unit_out: int) -> pl.Expr:
    """A function of a value, in whole units; null where that is not a number below 10^24.

    The floats are NumPy's because Polars divides by a constant, or by a column of one row, through its reciprocal:
    the last bit would depend on the batch.
    """

    def apply(values: pl.Series) -> pl.Series:
        with np.errstate(all="ignore"):
            units = np.rint(function(values.cast(pl.Float64).to_numpy() / float(unit_in)) * float(unit_out))
        return pl.Series(np.where(np.abs(units) < float(LIMIT), units, np.nan), nan_to_null=True).cast(pl.Int128)

    return x.map_batches(apply, pl.Int128, is_elementwise=True)
