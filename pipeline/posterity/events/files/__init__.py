"""Files of events: finding, opening and decoding them."""

from posterity.events.files.messages import as_messages
from posterity.events.files.paths import assign_paths
from posterity.events.files.read import FileBatch, read_files

__all__ = ["FileBatch", "as_messages", "assign_paths", "read_files"]
