"""A story as a PNG of all its frames, or as an animated GIF."""

import math
import textwrap
from typing import IO, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from minmoves.reporting.frames import Frame, Storyboard
from minmoves.reporting.looks import Tiling
from minmoves_solvers.puzzles.options import HOLE

FORMATS = ("png", "gif")
_PAPER, _INK = (255, 255, 255), (30, 34, 42)
_MARGIN, _LINE, _CHARACTER = 14, 20, 7
_SHEET_WIDTH, _MOST_SHEET_PIXELS = 900, 40_000_000
_LABELLED_FROM = 14  # pixels a cell
_SAFE_COLOURS = 7
_STEP_MS, _END_MS = 600, 2000


def write_picture(story: Storyboard, file: IO[bytes], image_format: str) -> None:
    shape = story.frames[0].cells.shape
    side = 360 if image_format == "gif" or len(story.frames) == 1 else 150
    affordable = math.isqrt(_MOST_SHEET_PIXELS // (len(story.frames) * math.prod(shape)))
    # Hue alone cannot tell many colours apart, so cells are then large enough for symbols.
    least = _LABELLED_FROM if len(story.legend) > _SAFE_COLOURS else 6
    scale = max(2, min(max(least, side // max(shape)), 40, affordable))
    panels = [_panel(story, frame, scale) for frame in story.frames]
    if image_format == "png":
        _sheet(story, panels).save(file, "PNG", optimize=True)
        return
    pages = [_sheet(story, [panel]).quantize() for panel in panels]
    durations = [_STEP_MS] * (len(pages) - 1) + [_END_MS]
    pages[0].save(file, "GIF", save_all=True, append_images=pages[1:], duration=durations, loop=0)


def _panel(story: Storyboard, frame: Frame, scale: int) -> Image.Image:
    rows, cols = frame.cells.shape
    grid = _Grid.of(story.tiling, scale)
    far_x, far_y = grid.centre(rows - 1, cols - 1)
    width = max(far_x + grid.margin + 2, _CHARACTER * max(len(f.caption) for f in story.frames))
    panel = Image.new("RGB", (math.ceil(width), math.ceil(far_y + grid.top - _LINE + 2)), _PAPER)
    draw, font = ImageDraw.Draw(panel), ImageFont.load_default(max(scale // 2, 9))
    draw.text((0, 0), frame.caption, _INK, ImageFont.load_default(13))
    if story.tiling == "square":
        pixels = np.array(story.colours, np.uint8)[frame.cells].repeat(scale, 0).repeat(scale, 1)
        if scale >= 6:
            pixels[scale - 1 :: scale] = pixels[:, scale - 1 :: scale] = _PAPER
        panel.paste(Image.fromarray(pixels), (0, _LINE))
    is_labelled, reach = scale >= _LABELLED_FROM, (scale - 2) / 2
    is_drawn = (frame.marked | is_labelled | (story.tiling != "square")) & (frame.cells != HOLE)
    for row, col in np.argwhere(is_drawn).tolist():
        value, (x, y) = frame.cells[row, col], grid.centre(row, col)
        if story.tiling == "hex":
            radius = max(1, (scale - 1) / math.sqrt(3))
            draw.regular_polygon((x, y, radius), 6, 30, story.colours[value])
        elif story.tiling == "triangle":
            is_upside_down = (row + col) % 2
            y += grid.down * (-1 if is_upside_down else 1) / 6
            radius, reach = max(1, grid.down * 2 / 3 - 1 - scale / 20), scale * 0.38
            draw.regular_polygon((x, y, radius), 3, 180 * is_upside_down, story.colours[value])
        if is_labelled:
            draw.text((x, y), _label(story, value), story.ink_on(value), font, anchor="mm")
        if frame.marked[row, col]:
            box = (x - reach, y - reach, x + reach, y + reach)
            draw.ellipse(box, outline=story.ink_on(value), width=max(1, scale // 12))
    return panel


class _Grid(NamedTuple):
    """Where the middles of the cells lie, in pixels."""

    margin: float
    top: float
    across: float
    down: float
    slant: float

    @classmethod
    def of(cls, tiling: Tiling, scale: int) -> "_Grid":
        middle, height = (scale - 2) / 2, scale * math.sqrt(3) / 2
        if tiling == "hex":
            return cls(middle, _LINE + scale / 10 + middle, scale, height, scale / 2)
        if tiling == "triangle":
            return cls(0.75 * scale, _LINE + 0.75 * height, 0.75 * scale, 1.5 * height, 0)
        return cls(middle, _LINE + middle, scale, scale, 0)

    def centre(self, row: int, col: int) -> tuple[float, float]:
        return self.margin + col * self.across + row * self.slant, self.top + row * self.down


def _label(story: Storyboard, value: int) -> str:
    """The font has only plain characters."""
    return story.symbols[value] if story.symbols.isascii() else np.base_repr(value, 36).lower()


def _legend(story: Storyboard, width: int) -> Image.Image:
    step = (
        _LINE
        + 6
        + _CHARACTER
        * max((len(word[:20]) + bool(word) for word in story.legend.values()), default=0)
    )
    across = max(1, width // step)
    legend = Image.new(
        "RGB", (width, (_LINE + 4) * math.ceil(len(story.legend) / across) + 1), _PAPER
    )
    draw, font = ImageDraw.Draw(legend), ImageFont.load_default(13)
    for place, (value, word) in enumerate(story.legend.items()):
        x, y = place % across * step, place // across * (_LINE + 4)
        draw.rectangle((x, y, x + _LINE - 2, y + _LINE - 2), story.colours[value], _INK)
        draw.text(
            (x + _LINE / 2, y + _LINE / 2),
            _label(story, value),
            story.ink_on(value),
            font,
            anchor="mm",
        )
        draw.text((x + _LINE + 2, y + _LINE / 2), word[:20], _INK, font, anchor="lm")
    return legend


def _sheet(story: Storyboard, panels: list[Image.Image]) -> Image.Image:
    step_x, step_y = panels[0].width + _MARGIN, panels[0].height + _MARGIN
    across = min(len(panels), max(_SHEET_WIDTH // step_x, math.isqrt(len(panels))))
    width = max(across * step_x + _MARGIN, 360)
    headline, note = (
        textwrap.wrap(text, (width - 2 * _MARGIN) // _CHARACTER)
        for text in (story.headline, story.note)
    )
    top = _MARGIN + _LINE * len(headline) + _MARGIN // 2
    bottom = top + math.ceil(len(panels) / across) * step_y
    legend = _legend(story, width - 2 * _MARGIN)
    bottom += legend.height
    sheet = Image.new("RGB", (width, bottom + _LINE * len(note) + _MARGIN // 2), _PAPER)
    sheet.paste(legend, (_MARGIN, bottom - legend.height))
    draw = ImageDraw.Draw(sheet)
    draw.multiline_text((_MARGIN, _MARGIN), "\n".join(headline), _INK, ImageFont.load_default(15))
    draw.multiline_text((_MARGIN, bottom), "\n".join(note), _INK, ImageFont.load_default(13))
    for place, panel in enumerate(panels):
        sheet.paste(panel, (_MARGIN + place % across * step_x, top + place // across * step_y))
    return sheet
