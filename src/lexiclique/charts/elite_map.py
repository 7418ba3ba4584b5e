"""A picture of one population."""

import base64
import io
from typing import Any

import altair as alt
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor

from lexiclique.charts import style
from lexiclique.charts.style import Frame
from lexiclique.diversity.clusters import cluster_labels
from lexiclique.diversity.vectors import Tolerance, elitize


def population(
    errors: ArrayLike,
    threshold: float = 0.1,
    tolerance: Tolerance = "auto",
    maximize: bool = False,
    *,
    inclusive: bool = True,
    width: int = 620,
    height: int | None = None,
    colors: str | list[str] | None = None,
) -> Any:
    """Draw the cases on which each individual is elite, with the largest cluster at the top.

    Args:
        errors: A row for each individual and a column for each case.
        threshold, tolerance, maximize, inclusive: As for `cluster_labels`.
        width, height: In pixels.
        colors: A list, which the clusters take in turn; or "grey".

    Returns:
        An Altair chart.
    """
    labels = cluster_labels(errors, threshold, inclusive, tolerance, maximize)
    is_elite = elitize(errors, tolerance, maximize) == 0
    largest_first = np.argsort(-np.bincount(labels), kind="stable")
    ranks = np.argsort(largest_first)[labels]  # of each individual's cluster
    _, patterns = np.unique(np.packbits(is_elite, axis=1), axis=0, return_inverse=True)
    order = np.lexsort((patterns.ravel(), ranks))  # like rows stand together within a cluster
    palette = ["white", *style.palette_of(colors, style.COLORS[:6])]
    row_shades = (1 + ranks[order] % (len(palette) - 1)).astype(np.uint8)
    shades = is_elite[order] * row_shades[:, None]  # places in the palette

    frame = Frame(panels=[], width=width, height=height or min(560, width * 3 // 4), columns=1)
    rows, cases = is_elite.shape
    picture = {"url": _as_picture(shades, palette, frame), "start": 0, "cases": cases, "rows": rows}
    whole = style.axis(tickMinStep=1)
    chart = (
        alt.Chart(style.inline([picture]), width=frame.width, height=frame.height)
        .mark_image(aspect=False)
        .encode(
            alt.X(
                "start:Q", title="Case", scale=alt.Scale(domain=[0, cases], nice=False), axis=whole
            ),
            alt.Y(
                "start:Q",
                title="Individual, in order of cluster",
                scale=alt.Scale(domain=[rows, 0], nice=False),
                axis=whole,
            ),
            alt.X2("cases:Q"),
            alt.Y2("rows:Q"),
            url="url:N",
        )
    )
    note = f"Filled where elite; the colour changes with each of the {ranks.max() + 1:,} clusters"
    return frame.captioned(chart, [note])


def _as_picture(shades: NDArray[Any], palette: list[str], frame: Frame) -> str:
    """A mark for each cell would take minutes to draw."""
    pixels = np.array([ImageColor.getrgb(color)[:3] for color in palette], np.uint8)[shades]
    image = Image.fromarray(pixels).resize(
        (2 * frame.width, 2 * frame.height), Image.Resampling.BOX
    )
    file = io.BytesIO()
    image.save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
