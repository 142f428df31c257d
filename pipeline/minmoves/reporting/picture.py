"""A story as a PNG of all its frames, or as an animated GIF."""

import math
import textwrap
from typing import IO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from minmoves.reporting.frames import Frame, Storyboard

FORMATS = ("png", "gif")
_PAPER, _INK = (255, 255, 255), (30, 34, 42)
_MARGIN, _LINE, _CHARACTER = 14, 20, 7
_SHEET_WIDTH, _MOST_SHEET_PIXELS = 900, 40_000_000
_LABELLED_FROM = 14  # pixels a cell
_STEP_MS, _END_MS = 600, 2000


def write_picture(story: Storyboard, file: IO[bytes], image_format: str) -> None:
    shape = story.frames[0].cells.shape
    side = 360 if image_format == "gif" or len(story.frames) == 1 else 150
    affordable = math.isqrt(_MOST_SHEET_PIXELS // (len(story.frames) * math.prod(shape)))
    scale = max(2, min(max(6, side // max(shape)), 40, affordable))
    panels = [_panel(story, frame, scale) for frame in story.frames]
    if image_format == "png":
        _sheet(story, panels).save(file, "PNG", optimize=True)
        return
    pages = [_sheet(story, [panel]).quantize() for panel in panels]
    durations = [_STEP_MS] * (len(pages) - 1) + [_END_MS]
    pages[0].save(file, "GIF", save_all=True, append_images=pages[1:], duration=durations, loop=0)


def _panel(story: Storyboard, frame: Frame, scale: int) -> Image.Image:
    pixels = np.array(story.colours, np.uint8)[frame.cells].repeat(scale, 0).repeat(scale, 1)
    if scale >= 6:
        pixels[scale - 1 :: scale] = pixels[:, scale - 1 :: scale] = _PAPER
    width = max(pixels.shape[1], _CHARACTER * max(len(other.caption) for other in story.frames))
    panel = Image.new("RGB", (width, pixels.shape[0] + _LINE), _PAPER)
    panel.paste(Image.fromarray(pixels), (0, _LINE))
    draw, font = ImageDraw.Draw(panel), ImageFont.load_default(max(scale // 2, 9))
    draw.text((0, 0), frame.caption, _INK, ImageFont.load_default(13))
    is_labelled = scale >= _LABELLED_FROM and story.symbols.isascii()
    for row, col in np.argwhere(frame.marked | is_labelled).tolist():
        value, left, top = frame.cells[row, col], col * scale, row * scale + _LINE
        if is_labelled:
            centre = (left + (scale - 1) / 2, top + (scale - 1) / 2)
            draw.text(centre, story.symbols[value], story.ink_on(value), font, anchor="mm")
        if frame.marked[row, col]:
            box = (left, top, left + scale - 2, top + scale - 2)
            draw.ellipse(box, outline=story.ink_on(value), width=max(1, scale // 12))
    return panel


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
    sheet = Image.new("RGB", (width, bottom + _LINE * len(note) + _MARGIN // 2), _PAPER)
    draw = ImageDraw.Draw(sheet)
    draw.multiline_text((_MARGIN, _MARGIN), "\n".join(headline), _INK, ImageFont.load_default(15))
    draw.multiline_text((_MARGIN, bottom), "\n".join(note), _INK, ImageFont.load_default(13))
    for place, panel in enumerate(panels):
        sheet.paste(panel, (_MARGIN + place % across * step_x, top + place // across * step_y))
    return sheet
