"""Helmuth, Lengler & La Cava (2022): on real runs, is the bound well below N·C at the best ε, and
are the measured evaluations below the bound? Writes running-time.png.

    python examples/claim_running_time.py [FOLDER OF POPULATIONS OR LOGS]
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import lexiclique as lq

source = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1] / "tests/data/populations")

with tempfile.TemporaryDirectory() as folder, lq.Database(f"{folder}/claim.db") as database:
    for generation in lq.read_archive(source):
        name = generation.run.partition(f"{source.name}/")[2] or Path(generation.run).name
        database.run(name).analyze(generation.errors, generation.number, time_limit=None)
    history, curves = database.history(), database.curves()

runs = defaultdict(list)
for row in history:
    runs[row["run"]].append(row)
print("| Run | Generations | Bound / N·C: median (range) | Measured / bound: at most |")
print("|---" * 4 + "|")
for name, rows in runs.items():
    shares = [row["bound"] / row["worst_case"] for row in rows]
    measured = max(row["evaluations"] / row["bound"] for row in rows)
    typical = f"{median(shares):.2f} ({min(shares):.2f}–{max(shares):.2f})"
    print(f"| {name} | {len(rows)} | {typical} | {measured:.2f} |")
proved = sum(row["exact"] for row in curves)
print(f"\nProved: {proved} of {len(curves)} values of k, up to ε = 0.6")
lq.charts.running_time(curves).save("running-time.png", scale_factor=2)
