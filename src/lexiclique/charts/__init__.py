"""Altair charts of diversity. In a notebook they show themselves; `chart.save("figure.pdf")` writes
SVG, PNG or PDF. They need the `charts` extra."""

from lexiclique.charts.figures import grid, over_generations, population, running_time, similarity

__all__ = ["grid", "over_generations", "population", "running_time", "similarity"]
