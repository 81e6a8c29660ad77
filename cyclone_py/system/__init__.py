"""Every question about a model, as one kind of problem: a path to a finish in a transition system."""
