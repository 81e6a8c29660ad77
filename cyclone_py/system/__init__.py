"""A model as a transition system, and every question about it as a query: is there a run with such an ending?"""
