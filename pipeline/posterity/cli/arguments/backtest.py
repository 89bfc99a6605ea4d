"""Predict each bucket from the earlier ones, and score the log loss, calibration and coverage; new keys apart."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_report_options, fields


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser)
    parser.add_argument("--half-life", type=fields, default=[], metavar="D,...", help="try these, such as none,7d,30d")
    parser.add_argument("--calibration", action="store_true", help="show predicted and observed in ten bands instead")
