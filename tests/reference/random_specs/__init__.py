"""Small random specs over the whole language, on which listing every run is quick."""
