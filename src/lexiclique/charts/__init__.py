"""Altair charts. In a notebook they show themselves, `a | b` sets two side by side, and
`chart.save("figure.pdf")` writes SVG, PNG or PDF. They need the `charts` extra."""

from lexiclique.charts.curves import running_time, similarity
from lexiclique.charts.elite_map import population
from lexiclique.charts.trends import grid, over_generations, successes

__all__ = ["grid", "over_generations", "population", "running_time", "similarity", "successes"]
