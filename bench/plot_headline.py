"""Draws docs/headline.png from the table in the README."""

import re
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).parent.parent
rows = re.findall(
    r"^\| (.+?) \| (.+?) \| ([\d.]+)(?: to ([\d.]+))?x \|$",
    (ROOT / "README.md").read_text("utf-8"),
    re.M,
)
figure = Figure(figsize=(8, 0.6 + 0.33 * len(rows)), layout="constrained")
axes = figure.subplots()
labels = [f"{job}, against {peer}" for job, peer, _, _ in rows]
bars = axes.barh(
    labels, [float(high or low) - 1 for *_, low, high in rows], left=1, color="#a6c8e6"
)
axes.barh(labels, [float(low) - 1 for *_, low, _ in rows], left=1, color="#2b6ca3")
axes.bar_label(bars, [f"{low}{high and ' to ' + high}x" for *_, low, high in rows], padding=3)
axes.set(xscale="log", xlim=(1, 2000), xlabel="times faster, on one core")
axes.invert_yaxis()
figure.savefig(ROOT / "docs" / "headline.png", dpi=100)
