"""The most that one record may hold. Anything larger is rejected before it is parsed or stored."""

RECORD_BYTES = 16 * 2**20
NESTING_LEVELS = 500
KEY_BYTES = 2048

TOO_LARGE = f"the record is larger than {RECORD_BYTES >> 20} MiB"
TOO_DEEP = f"the record is nested more than {NESTING_LEVELS} levels deep"
