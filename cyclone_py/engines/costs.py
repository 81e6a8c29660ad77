"""What work costs, in units of effort of about a microsecond, and how turns are shared."""

# About what it costs to load Z3 and build a small formula.
FIRST_TURN = 130_000
# A solver takes that long again to set up so many guarded transitions, so the sweep's turns grow with them.
GATES_PER_TURN = 1_000
# A sweep remembers which nodes a tour has seen, so its states double with every node.
LONGEST_SWEPT_TOUR = 12

# The sweep in Python: to expand a state, for each guard there, for each value of a choice, and for each successor.
STATE, GUARD, VALUE, SUCCESSOR = 1.5, 0.1, 0.5, 1.5
# What a successor costs more for each cell, scalar set and value of such a set, Fraction, and bit of its numbers.
CELL, SCALAR_SET, SCALAR_VALUE, FRACTION, BIT = 0.025, 6, 0.33, 6, 1 / 64
CHARACTER_COMPILED = 0.25
# To handle one state in a layer or a set of them, and to keep one step of a run.
STATE_IN_SET, STEP_KEPT = 0.5, 3
# A breadth-first search tests the states that it has found after this much effort.
GROWTH_AT_ONCE = 500
# The most values that one state's choices may take; and with sampling, in a probe and in covering.
MOST_VALUES, MOST_PROBE_SAMPLES, MOST_COVER_SAMPLES = 5_000_000, 2_000, 20_000
# A probe gives up after this much effort, or after so many runs of the right length that are no answer.
PROBE, PROBE_MISSES = 60_000, 300
# How many states `cover` looks through for one more transition to add to a run.
STATES_PER_EXTENSION = 2_000
# A sweep whose layers grow slowly gets longer turns: at once if it must end, and otherwise after this much effort.
SLOW_GROWTH, STEADY_SHARE, EFFORT_BEFORE_TRUST = 1.4, 4, 2_000_000
# Layers of this size that keep doubling are forecast so many steps ahead, to give way early, and get short turns.
LAYER_WORTH_A_FORECAST, STEPS_FORECAST, EXPLODING_SHARE = 500, 6, 0.25
# A query with states further than this from its endings is searched apart, so that those can be pruned.
DISTANCE_WORTH_PRUNING = 2

# What a unit of effort buys of SMT-LIB text, and of the resources that Z3 counts. The last two do more for each.
SMT_CHARACTERS, SOLVER_RESOURCES, POLYNOMIAL_RESOURCES, SPACER_RESOURCES = 4, 4, 3, 1.5
SOLVER_CALL = 100
# Reading a run from the solver, each step of it, and each arc of a choice of successors.
SOLVED_RUN, SOLVED_STEP, SOLVED_ARC = 200, 20, 5
# What may be spent on taking one run of a cover on to further transitions.
SOLVED_EXTENSION = 300_000

# To follow the edges of one node of the states times an automaton, in Python and in machine code.
PRODUCT_NODE, NATIVE_PRODUCT_NODE = 3, 0.02
# A graph is searched for cycles at this size, and again each time that it has grown by this factor.
FIRST_GRAPH, GRAPH_GROWTH = 1_000, 12
# For what would only improve an answer about endless runs.
LIVENESS_EXTRA = 1_000_000

# Loading LLVM and compiling a small system; a system of so many transitions takes twice that. 0 forces machine code.
NATIVE_START, TRANSITIONS_PER_START = 70_000, 400
# A queue is taken to stand for so many times its length in states to come.
QUEUE_FORECAST = 16
# The sweep in machine code: for a state, each machine in it, each line of IR at its nodes, and each value of a choice;
NATIVE_STATE, NATIVE_MACHINE, NATIVE_LINE, NATIVE_VALUE = 0.03, 0.002, 0.00005, 0.002
# and for a step, each word of its state, and each value of a scalar set.
NATIVE_STEP, NATIVE_WORD, NATIVE_SCALAR_VALUE = 0.012, 0.002, 0.012
# What machine code may spend on a system before the solvers get a turn: on any, on a steady one, and if that is wide.
NATIVE_TRIAL, STEADY_HEAD_START, WIDE_HEAD_START = 120_000, 400_000, 2_000_000
# A steady system's states multiply by less than this in so many layers, and a wide one has a queue this long.
EXPLOSION, EXPLOSION_LAYERS, WIDE_QUEUE = 8, 3, 200
# How many states are looked at to guess whether values still grow.
STATES_SAMPLED = 64
# Afterwards a steady system's turns are so many times as long as a solver's.
NATIVE_SHARE = 16
# To optimise a line of IR. Code is optimised at once if that costs no more than this, and otherwise when repaid.
LINE_OPTIMISED, ALWAYS_OPTIMISED = 15, 30_000
# Where machine code gives up on a state's endings, generated Python tests so many.
STATES_HANDED_OVER = 16

# Looking for a step that shows why an invariant is not inductive.
FAILED_INDUCTION = 1_000_000
# Selecting the lemmas that a proof needs, and shortening them; one check on the way; reading one in a state.
SELECTING, POLISHING, LEMMA_CHECK, LEMMA_READ = 1_500_000, 1_000_000, 20_000, 5

# Invariants are guessed for systems of up to so many cells and transitions.
LARGEST_GUESSED = 200
# The length of guessing's turns against the other searches', with a number of a wide range and without one.
GUESSING_SHARE, FINITE_GUESSING_SHARE = 6, 0.25
# Guessing: a step of a random walk, and how much dearer it is to compile one than the sweep's.
WALKED_STEP, WALK_COMPILING = 5, 4
# A region's part in a batch of samples and in each value; and the same for a direction in which it has bounds.
REGION, REGION_VALUE, DIRECTION, DIRECTION_VALUE = 60, 0.03, 4, 0.12
# To put one guess into words.
GUESS = 100
# What one check of the guesses may take, and the proof that they give.
GUESS_CHECK, GUESSED_PROOF = 100_000, 2_000_000
