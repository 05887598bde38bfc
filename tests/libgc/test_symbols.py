"""Check that a library exports all that the system's does: test_symbols.py OURS THEIRS."""
import subprocess
import sys


def exports(library):
    """Map each symbol to its size if it is a variable, or else to "function"."""
    table = subprocess.check_output(["nm", "-DP", "--defined-only", library], text=True)
    rows = (line.split() for line in table.splitlines())
    return {row[0]: "function" if row[1] in "TWi" else row[3:] for row in rows if row[0] != "_end"}


ours, theirs = map(exports, sys.argv[1:])
wrong = [f"{name}: {ours.get(name, 'missing')}, expected {shape}"
         for name, shape in theirs.items() if ours.get(name) != shape]
assert theirs and not wrong, "\n".join(wrong)
