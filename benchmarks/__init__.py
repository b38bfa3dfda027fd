"""Measurements behind the figures in docs/. Run each from the project root as `python -m benchmarks.NAME`."""
