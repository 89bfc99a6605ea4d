"""Exact Bayesian updating of impression and outcome streams."""
