"""Many claims."""
