"""Verdicts people can argue with."""
