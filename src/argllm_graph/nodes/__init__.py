"""The stages of a verification. Each reads the state and returns what changed; graph.py routes."""
