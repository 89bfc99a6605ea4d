"""Fit a prior across a metric's keys by maximum marginal likelihood (empirical Bayes)."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_report_options


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser, level=False, prior=False)
