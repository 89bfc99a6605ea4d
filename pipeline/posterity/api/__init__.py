"""The Python API, whose names `posterity` exports."""
