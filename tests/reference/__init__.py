"""A naive second implementation of the language, and random specs to hold the product against it."""
