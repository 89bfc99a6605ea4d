"""Weigh hypotheses by Bayes factors: whether the keys differ, each key against a point null, or two priors."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_report_options, numbers


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser, level=False)
    rival = parser.add_argument_group("What the prior is weighed against (default: that all keys are the same)")
    either = rival.add_mutually_exclusive_group()
    either.add_argument("--against", metavar="PRIOR", help="another prior, written as for --prior")
    either.add_argument("--null", type=numbers, metavar="X", help="exactly this rate or mean; X,Y,... for categories")
