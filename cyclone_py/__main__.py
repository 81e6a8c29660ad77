import os
import sys

if __name__ == "__main__":
    # `python -m` searches the current folder first, where a student's z3.py or random.py would be run.
    if sys.path[0] == os.getcwd():
        sys.path.append(sys.path.pop(0))
    from cyclone_py.cli import run

    run()
