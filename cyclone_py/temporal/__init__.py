"""Linear temporal logic: what a property means on a run, and the automata and queries that look for its violations."""
