"""`python -m posterity`."""

from posterity.cli.main import start

start()
