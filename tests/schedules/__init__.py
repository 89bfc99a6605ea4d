"""The real window, checkpoint and snapshot logic under lost, torn, stale and repeated writes."""
