import polars as pl

from posterity.events.fields import FrameFields
from posterity.events.registry.parser import RegistryParser
from posterity.events.text import text_of


def parse(registry, values, fields=None):
    """Each value's record as a dictionary, or the reason why it fails."""
    parsed = RegistryParser({"url": registry.url}, fields)(values)
    results = dict(parsed.failures)
    for rows, records in parsed.groups:
        assert not results.keys() & set(rows)
        results |= zip(rows, records.to_dicts() if isinstance(records, pl.DataFrame) else records, strict=True)
    return [results[row] for row in range(len(values))]


def texts(registry, values, field):
    """The text of one field in each value, as a key would have it."""
    found = {}
    for rows, frame in RegistryParser({"url": registry.url}, [field])(values).groups:
        found |= zip(rows, text_of(FrameFields(frame).column(field)), strict=True)
    return [found[row] for row in range(len(values))]
