"""Run the named benchmarks, or all: python -m experiments.benchmarks [NAME...]"""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

names = sys.argv[1:] or sorted(p.stem[5:] for p in Path(__file__).parent.glob("time_*.py"))
if len(names) > 1:
    # A process each, so that none meets another's threads or memory, or ends the rest by failing.
    command = [sys.executable, "-m", "experiments.benchmarks"]
    failed = [name for name in names if subprocess.run([*command, name], check=False).returncode]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)

print(f"\n## {names[0]}\n")
print("| Job | Peer | mmray (s) | Peer (s) | Ratio | Target | Note |\n" + "|---" * 7 + "|")
for comparison in import_module(f"experiments.benchmarks.time_{names[0]}").run():
    print(comparison, flush=True)
