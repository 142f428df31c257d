"""The figures of `stats` as an image."""

from typing import IO, Any

from minmoves.errors import RunError
from minmoves.summary import time_unit

FORMATS = ("png", "svg", "pdf")
_MOST_KINDS = 8
_MOST_WORKERS = 16
_BLUE, _ORANGE = "#0072b2", "#e69f00"


def write_plot(stats: dict[str, Any], file: IO[bytes], image_format: str) -> None:
    """A row for each of the commonest kinds of board, then one for the whole file."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise RunError('--plot needs matplotlib: in a clone, run pip install ".[plot]"') from None
    boards = [group for group in stats["groups"] if group["puzzle"]]
    groups = sorted(boards, key=lambda group: -group["boards"])[:_MOST_KINDS]
    figure = Figure(figsize=(10, 2.3 * (len(groups) + 1)), layout="constrained")
    rows = figure.subplots(len(groups) + 1, 2, width_ratios=(3, 2), squeeze=False)
    for group, (lengths, times) in zip(groups, rows, strict=False):
        name = f"{group['puzzle']} {group['rows']}x{group['cols']}"
        lengths.bar(
            [int(n) for n in group["optimal_lengths"]],
            group["optimal_lengths"].values(),
            color=_BLUE,
        )
        lengths.set(title=f"{name}: fewest moves", ylabel="boards")
        lengths.locator_params(integer=True)
        unit, size = time_unit(group["solve_ns"]["max"])
        shown = {key: value / size for key, value in group["solve_ns"].items() if key != "total"}
        times.bar_label(times.bar(list(shown), list(shown.values()), color=_ORANGE), fmt="%.3g")
        times.set(title=f"{name}: solve time", ylabel=unit)
        times.margins(y=0.15)
    statuses, load = rows[-1]
    statuses.bar_label(
        statuses.bar(list(stats["counts"]), list(stats["counts"].values()), color=_BLUE),
        fmt="{:,.0f}",
    )
    left_out = f" ({len(boards) - len(groups)} rarer kinds not drawn above)" * (
        len(boards) > len(groups)
    )
    statuses.set(title=f"All rows by status{left_out}", ylabel="boards")
    statuses.margins(y=0.15)
    workers = sorted(stats["workers"], key=lambda worker: -worker["solve_ns"])[:_MOST_WORKERS]
    names = [worker["worker"][-16:].replace("$", "") for worker in workers]
    load.barh(
        range(len(workers)),
        [worker["solve_ns"] / 1e9 for worker in workers],
        color=_ORANGE,
        tick_label=names,
    )
    load.set(title="Load of the busiest workers", xlabel="solver seconds")
    load.locator_params(axis="x", nbins=4)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, format=image_format, dpi=110)
