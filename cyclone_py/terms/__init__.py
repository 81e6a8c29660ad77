"""Typed terms over the state: their operators, their meaning, and a builder that shares and simplifies them."""
