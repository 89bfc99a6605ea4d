"""The typed contents of `posterity.toml`."""

from posterity.config.load import load_config, parse_config
from posterity.config.metrics import Metric
from posterity.config.pipeline import Config
from posterity.config.sources import Impressions, Outcome, Source

__all__ = ["Config", "Impressions", "Metric", "Outcome", "Source", "load_config", "parse_config"]
