"""What work costs, in units of effort of about a microsecond, and how turns are shared."""

# About what it costs to load Z3 and build a small formula.
FIRST_TURN = 130_000
# A sweep remembers which nodes a tour has seen, so its states double with every node.
LONGEST_SWEPT_TOUR = 12
