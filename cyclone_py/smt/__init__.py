"""Systems as SMT-LIB text, and the driver that hands that text to Z3."""
