"""A deterministic simulation: the real window, checkpoint and snapshot logic under lost, torn, stale and repeated writes."""
