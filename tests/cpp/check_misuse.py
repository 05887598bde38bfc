"""Compiles misuse.cpp, and compares the errors with those that its comments expect.

usage: check_misuse.py COMPILER INCLUDE-FOLDER
"""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

source = Path(__file__).with_name("misuse.cpp")
expected = Counter(re.findall(r"// error: (.*)", source.read_text()))
limit = "-ferror-limit=0" if "clang" in Path(sys.argv[1]).name else "-fmax-errors=0"
output = subprocess.run(
    [sys.argv[1], "-std=c++17", "-fsyntax-only", "-DMISUSE", limit, "-I", sys.argv[2], source],
    stderr=subprocess.PIPE, text=True, env={**os.environ, "LC_ALL": "C"}).stderr
errors = re.findall(r": error: (.*)", output)
found = Counter(next((text for text in expected if text in error), error) for error in errors)
if found != expected:
    sys.exit(f"{output}\nmissing: {list(expected - found)}\nunexpected: {list(found - expected)}")
