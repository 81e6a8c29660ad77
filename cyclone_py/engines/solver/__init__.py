"""The searches that ask Z3."""
