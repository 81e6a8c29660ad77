"""The core's meaning on plain Python values. Replay, the sweep and the simulator all use it."""
