"""A first config, proposed from sample events."""
