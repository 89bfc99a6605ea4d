"""Priors, forgetting, comparing and choosing. No I/O."""
