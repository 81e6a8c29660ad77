"""Machine code for large searches, made with llvmlite."""
