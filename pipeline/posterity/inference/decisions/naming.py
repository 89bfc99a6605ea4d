"""From keys as a request names them to keys as the ledger spells them."""

from collections.abc import Mapping, Sequence

from posterity.errors import ConfigError
from posterity.inference.decisions.requests import Key, Value
from posterity.ledger.spelling import key_text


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
