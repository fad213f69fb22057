"""Models whose weights are in this process. Everything here needs the `local` extra."""
