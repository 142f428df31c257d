"""The figures of `stats` as an image."""

from typing import IO, TYPE_CHECKING, Any

from minmoves.errors import RunError
from minmoves.reporting.durations import time_unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = ("png", "svg", "pdf")
_MOST_KINDS = 8
_MOST_WORKERS = 16
_BLUE, _ORANGE = "#0072b2", "#e69f00"


def write_plot(stats: dict[str, Any], file: IO[bytes], image_format: str) -> None:
    """Draw a row for each of the commonest kinds of board, then one for the whole file."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise RunError('--plot needs matplotlib: in a clone, run pip install ".[plot]"') from None
    boards = [group for group in stats["groups"] if group["puzzle"]]
    groups = sorted(boards, key=lambda group: -group["boards"])[:_MOST_KINDS]
    figure = Figure(figsize=(10, 2.3 * (len(groups) + 1)), layout="constrained")
    rows = figure.subplots(len(groups) + 1, 2, width_ratios=(3, 2), squeeze=False)
    for group, (lengths, times) in zip(groups, rows, strict=False):
        _draw_kind(group, lengths, times)
    _draw_statuses(stats["counts"], len(boards) - len(groups), rows[-1][0])
    _draw_load(stats["workers"], rows[-1][1])
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, format=image_format, dpi=110)


def _draw_kind(group: dict[str, Any], lengths: "Axes", times: "Axes") -> None:
    name, counts = f"{group['puzzle']} {group['rows']}x{group['cols']}", group["optimal_lengths"]
    lengths.bar(list(map(int, counts)), list(counts.values()), color=_BLUE)
    lengths.set(title=f"{name}: fewest moves", ylabel="boards")
    lengths.locator_params(integer=True)
    if not group["solve_ns"]["max"]:
        _say_no_times(times)
        return
    bins, median = group["solve_ns_histogram"], group["solve_ns"]["median"]
    unit, size = time_unit(median)
    edges = [bins[0]["from_ns"] / size, *(each["to_ns"] / size for each in bins)]
    times.stairs([each["boards"] for each in bins], edges, fill=True, color=_ORANGE)
    times.axvline(median / size, color="black", linewidth=1, label=f"median {median / size:.3g}")
    times.set(title=f"{name}: solve time", xscale="log", xlabel=unit, ylabel="boards")
    times.legend(frameon=False)


def _draw_statuses(counts: dict[str, int], kinds_left_out: int, axes: "Axes") -> None:
    axes.bar_label(axes.bar(list(counts), list(counts.values()), color=_BLUE), fmt="{:,.0f}")
    remark = f" ({kinds_left_out} rarer kinds not drawn above)" if kinds_left_out else ""
    axes.set(title=f"All rows by status{remark}", ylabel="boards")
    axes.margins(y=0.15)


def _draw_load(workers: list[dict[str, Any]], axes: "Axes") -> None:
    if not any(worker["solve_ns"] for worker in workers):
        _say_no_times(axes)
        return
    busiest = sorted(workers, key=lambda worker: -worker["solve_ns"])[:_MOST_WORKERS]
    names = [worker["worker"][-16:].replace("$", "") for worker in busiest]
    seconds = [worker["solve_ns"] / 1e9 for worker in busiest]
    axes.barh(range(len(busiest)), seconds, color=_ORANGE, tick_label=names)
    axes.set(title="Load of the busiest workers", xlabel="solver seconds")
    axes.locator_params(axis="x", nbins=4)


def _say_no_times(axes: "Axes") -> None:
    axes.text(0.5, 0.5, "no times are recorded", ha="center", transform=axes.transAxes)
    axes.set_axis_off()
