"""Speed and accuracy measurements. Each module runs on its own: `python -m benchmarks.NAME`."""
