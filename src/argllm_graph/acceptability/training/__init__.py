"""Generate frameworks, label them exactly, and train the networks. Run as a module for the command."""
