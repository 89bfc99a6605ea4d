"""Pick among candidates by Thompson sampling: each is chosen as often as it is likely to be the best."""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_better_option, add_report_options, fields, numbers


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser, level=False)
    parser.add_argument("candidates", nargs="*", metavar="KEY", help="a value, or F=V,G=W; default: every known key")
    parser.add_argument("--times", type=fields, default=[], metavar="M,N", help="multiply by these metrics too")
    parser.add_argument("--context", action="append", default=[], metavar="F=V", help="a field that all keys share")
    parser.add_argument("-k", type=int, default=1, help="how many to pick; default: 1")
    parser.add_argument("--weights", type=numbers, metavar="W,X", help="a factor for each candidate, such as a bid")
    parser.add_argument("--seed", type=int, help="makes the choice repeatable")
    parser.add_argument("--unit", metavar="ID", help="a user or session id, which also makes it repeatable")
    parser.add_argument("--floor", type=float, default=0.0, help="each candidate's least share of first picks")
    parser.add_argument("--propensity", action="store_true", help="also give the probability of each pick")
    add_better_option(parser)
