"""The codecs that records can be published with, the default first. `--help` reads them, so this imports nothing."""

CODECS = ("zstd", "lz4", "snappy", "gzip", "none")
