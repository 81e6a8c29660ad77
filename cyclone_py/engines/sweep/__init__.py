"""The sweep: searches over concrete states."""
