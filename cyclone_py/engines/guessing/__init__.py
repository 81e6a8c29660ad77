"""Guesses invariants from sampled runs, and keeps those that Z3 shows to be inductive. Start at search.py."""
