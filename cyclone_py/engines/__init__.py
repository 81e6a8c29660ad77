"""Search loops: a system in, runs out. Each is a generator that yields None to pause."""
