"""Searches: a query in, an answer out. `portfolio` puts each question to the engines, which take turns at it."""
