"""The sizes past which input is refused. docs/diagnostics.md lists them for users."""

FILE_BYTES = 4_000_000
NESTING = 200
LENGTH = 1_000_000
# Copies made by calls, `for`, quantifiers, arrays, instances, buffers and edge closures.
EXPANSION = 500_000
# In all machines together.
INSTANCES = 1_000
BUFFER = 1_000
# In one property, once its quantifiers are expanded.
TEMPORAL_OPERATORS = 1_000
LITERAL_DIGITS = 1_000
# The greatest odd root of a negative number that an exponent which is not constant is sure to take.
ODD_ROOT = 15
CONSTANT_BITS = 10_000
VECTOR_BITS = 4_096
# A number that a run computes; past this the answer is unknown.
VALUE_BITS = 1_000_000
# Megabytes for the states of a sweep, unless the user gives another limit.
MEMORY = 4_000
# The steps of building the automaton of one property; past this only Z3 can decide it.
AUTOMATON_WORK = 5_000_000
# In one student's work: the files, the bytes that are read from its zips, and the zips within each other.
STUDENT_FILES = 10_000
STUDENT_BYTES = 100_000_000
ZIP_DEPTH = 3
# In a whole class: the entries of its zip, and the text of the specs that are marked.
CLASS_FILES = 200_000
CLASS_CHARACTERS = 250_000_000
ERRORS_SHOWN = 100
