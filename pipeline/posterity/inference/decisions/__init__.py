"""Posteriors put to work: ranking keys, and choosing among them. No I/O."""

from posterity.inference.decisions.chooser import Chooser
from posterity.inference.decisions.comparison import Comparison, compare
from posterity.inference.decisions.requests import Choice, ChooseRequest, CompareRequest

__all__ = ["Choice", "ChooseRequest", "Chooser", "CompareRequest", "Comparison", "compare"]
