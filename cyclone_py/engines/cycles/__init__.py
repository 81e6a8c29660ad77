"""Looks for a fair cycle in the graph of states times an automaton."""
