"""What the benchmarks share: their input, their servers, measuring and saving."""
