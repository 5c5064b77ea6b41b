"""One seat's view of the table, as text or as a picture."""

import functools
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kaartspel.common.errors import KaartspelError, unknown
from kaartspel.envs.cards import FACE_DOWN, SUIT_SYMBOLS, Row
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.views import View

RENDER_MODES = ["ansi", "rgb_array"]
_WIDTH, _LABELS, _ROW, _CARD = 960, 230, 64, (38, 54)
_FELT, _PAPER, _BACK, _RED, _BLACK = "#17573d", "#fdfbf5", "#27477d", "#c2262d", "#1d1d21"


def checked_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise KaartspelError(unknown("render_mode", mode, RENDER_MODES))
    return mode


def draw(view: View, mode: str | None) -> Any:
    if mode is None:
        return None
    return as_text(view) if mode == "ansi" else np.array(_picture(view))


def laid_out(view: View, names: Sequence[str] | None = None) -> tuple[str, list[Row]]:
    """A heading and the rows of the table."""
    names = names or [f"seat {seat}" for seat in range(view["settings"]["players"])]
    if view["to_move"] is None:
        stage = "won by " + " and ".join(names[seat] for seat in view["winners"])
    else:
        stage = f"{names[view['to_move']]} to move"
    rows = [(label.format(*names), groups) for label, groups in game_spec(view["game"]).table(view)]
    return f"{view['game'].title()}, round {view['round']}: {stage}", rows


def as_text(view: View) -> str:
    heading, rows = laid_out(view)
    width = max(len(label) for label, _ in rows)
    lines = [f"{label:{width}}  {' | '.join(map(' '.join, groups))}" for label, groups in rows]
    return "\n".join([heading, *(line.rstrip() for line in lines)])


def as_png(view: View) -> bytes:
    file = io.BytesIO()
    _picture(view).save(file, "png")
    return file.getvalue()


def _picture(view: View) -> Image.Image:
    """Of one size throughout a match, so that frames make a video."""
    heading, rows = laid_out(view)
    image = Image.new("RGB", (_WIDTH, 48 + _ROW * len(rows)), _FELT)
    pen = ImageDraw.Draw(image)
    pen.text((14, 12), heading, _PAPER, _font(18))
    for number, (label, groups) in enumerate(rows):
        x, y = float(_LABELS), 44 + _ROW * number
        pen.text((14, y + 18), label, _PAPER, _font(14))
        places = sum(len(group) + 0.5 for group in groups)
        step = min(_CARD[0] + 3, (_WIDTH - _LABELS - _CARD[0]) / max(places, 1))
        for group in groups:
            for card in group:
                _draw_card(pen, card, x, y)
                x += step
            x += step / 2
    return image


def _draw_card(pen: ImageDraw.ImageDraw, card: str, x: float, y: float) -> None:
    fill = _BACK if card == FACE_DOWN else "#ffe9a8" if card.startswith("*") else _PAPER
    pen.rounded_rectangle((x, y, x + _CARD[0], y + _CARD[1]), 5, fill, _BLACK)
    if card != FACE_DOWN:
        rank, suit = ("★", " ") if card == "*" else (card[-2], card[-1])
        text = f"{rank.replace('T', '10')}\n{SUIT_SYMBOLS.get(suit, '')}"
        pen.text((x + 4, y + 3), text, _RED if suit in "DH" else _BLACK, _font(18), spacing=3)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    import matplotlib  # For its font, which has the suits on every system.

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)
