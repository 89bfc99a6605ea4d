"""Made-up ad traffic with known true rates, as the JSON Schemas in `schemas/` describe it."""
