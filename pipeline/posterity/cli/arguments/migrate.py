"""Bring the database up to date, and put the config's priors in force.

Without a config, only the tables and functions that all pipelines share are made or upgraded.
"""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_database_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--rebuild", action="store_true", help="derive totals and posteriors from the cells again")
    add_database_options(parser)
