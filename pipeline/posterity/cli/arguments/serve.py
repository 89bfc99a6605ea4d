"""Answer reports, comparisons and Thompson choices over HTTP, from memory, and show the dashboard.

It follows Postgres, or a ledger file, and goes on answering through an outage. On any but a loopback address it needs
a secret in POSTERITY_TOKEN, which requests then carry as a bearer token.
"""

from argparse import ArgumentParser

from posterity.cli.arguments.shared import add_ledger_options


def configure(parser: ArgumentParser) -> None:
    add_ledger_options(parser)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; default: 127.0.0.1")
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="0 picks a free one; default: 8000")
