"""Keys compare as text, with one spelling for whole numbers and booleans. The decoder applies this to columns."""

import re

import numpy as np

SPACE = " \t\r\n"
WHOLE = re.compile(r"^(-?[1-9][0-9]*)\.0+$|^-?(0)\.0+$")
SPELLINGS = {"": None, "NaN": None, "True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}


def key_text(value: str | float | bool | None) -> str | None:
    """One value, as a ledger spells it.

    >>> [key_text(value) for value in (17, 17.0, " 17.0", "007", True, "")]
    ['17', '17', '17', '007', 'true', None]
    """
    if isinstance(value, float):
        value = None if np.isnan(value) else np.format_float_positional(value, trim="0")
    text = "" if value is None else str(value).strip(SPACE)
    return WHOLE.sub(r"\1\2", text) if "." in text else SPELLINGS.get(text, text)
