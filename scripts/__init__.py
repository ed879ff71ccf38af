"""What maintainers run, from the root of a checkout: ``python -m scripts.benchmarks.face``."""
