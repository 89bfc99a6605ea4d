"""Events to exact statistics. No I/O."""
