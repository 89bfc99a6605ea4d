"""From keys as a request names them to keys as the ledger spells them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from posterity.errors import ConfigError
from posterity.inference.decisions.requests import Key, Value

_WHOLE = re.compile(r"^(-?[1-9][0-9]*)\.0+$|^-?(0)\.0+$")
_SPELLINGS = {"": None, "NaN": None, "True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}


def key_text(value: Value) -> str | None:
    """One value, spelled as the events' decoder spells a column of them.

    >>> [key_text(value) for value in (17, 17.0, " 17.0", "007", True, "")]
    ['17', '17', '17', '007', 'true', None]
    """
    if isinstance(value, float):
        value = None if np.isnan(value) else np.format_float_positional(value, trim="0")
    text = "" if value is None else str(value).strip(" \t\r\n")
    return _WHOLE.sub(r"\1\2", text) if "." in text else _SPELLINGS.get(text, text)


def key_columns(
    setting: str, keys: Sequence[Key], fields: Sequence[str], shared: Mapping[str, Value] | None = None
) -> dict[str, list[str | None]]:
    """The values of `fields` in each key. A bare key fills the one field that `shared` leaves open."""
    shared = shared or {}
    open_fields = [field for field in fields if field not in shared]
    columns: dict[str, list[str | None]] = {field: [] for field in open_fields}
    for key in keys:
        if not isinstance(key, dict) and len(open_fields) == 1:
            columns[open_fields[0]].append(key_text(key))
        elif isinstance(key, dict) and key.keys() == columns.keys():
            for field, value in key.items():
                columns[field].append(key_text(value))
        else:
            wanted = ", ".join(open_fields) or "no field, as none is open"
            raise ConfigError(f"{setting} must give a value for exactly {wanted}, not {str(key)[:80]}.")
    return columns | {field: [key_text(value)] * len(keys) for field, value in shared.items()}
