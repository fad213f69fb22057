"""The stages of a verification. Each reads the state and returns what changed, with the `next` stage."""
