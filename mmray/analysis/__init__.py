"""From finished cells to tables. Each analysis is a module that `registry.py` lists."""
