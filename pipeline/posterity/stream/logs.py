"""A worker's log: a line per event on standard error."""

import json
import logging
import time
from typing import Any

FORMATS = ("text", "json")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        line = {"time": moment, "level": record.levelname.lower(), "logger": record.name, "event": record.getMessage()}
        fields: dict[str, Any] = getattr(record, "fields", {})
        if self._as_json:
            return json.dumps(line | fields)
        return " ".join([moment, line["level"], line["event"], *(f"{name}={value}" for name, value in fields.items())])


def configure_logs(log_format: str) -> None:
    """The clients log every retry of an outage, which the worker reports once itself, so they are kept quiet."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(log_format == "json"))
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    logging.getLogger("posterity").setLevel(logging.INFO)
    for noisy in ("aiokafka", "asyncio"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL)


def fields(**values: Any) -> dict[str, Any]:
    """The `extra` of a log call."""
    return {"fields": values}
