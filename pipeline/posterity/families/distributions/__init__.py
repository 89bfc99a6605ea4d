"""Distributions of one number, vectorised across keys."""
