"""`python -m posterity`."""

import sys

from posterity.cli.main import main

sys.exit(main())
