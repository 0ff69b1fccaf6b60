"""Run the named benchmarks, or all: python -m experiments.benchmarks [NAME...]"""

import sys
from importlib import import_module
from pathlib import Path

names = sys.argv[1:] or sorted(p.stem[5:] for p in Path(__file__).parent.glob("time_*.py"))
print("| Job | Peer | mmray (s) | Peer (s) | Ratio | Target | Note |\n" + "|---" * 7 + "|")
for name in names:
    for comparison in import_module(f"experiments.benchmarks.time_{name}").run():
        print(comparison, flush=True)
