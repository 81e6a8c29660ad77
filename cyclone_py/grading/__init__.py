"""`test`: from a class's files and an instructor's checks to marks and feedback."""
