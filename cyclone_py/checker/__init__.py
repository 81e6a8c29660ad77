"""The searches behind each command, and the results that they add up to."""
