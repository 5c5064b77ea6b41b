"""A Duizenden observation as planes, each from 0 to 1."""

import numpy as np

from kaartspel.envs.duizenden.state import CARDS, CLAIMING, DRAWING, JOKER, LAYING, MOST_CARDS

_ONE_HOT = np.eye(CARDS + 1, dtype=np.float32)[:, 1:]  # Of 1 + a card, or of 0 for none.
_DEPTHS = 0.8 ** np.arange(MOST_CARDS, dtype=np.float32)


def planes(o: np.ndarray, players: int) -> dict[str, np.ndarray]:
    """Each has a number for every card, or one for the whole plane."""
    pile, nearness = _pile(o["pile"])
    found = {
        **_counted("hand", o["hand"]),
        **_single("drawn", o["drawn"]),
        **_single("top", o["pile"][:, 0]),
        **_counted("pile", pile),
        "pile_nearness": nearness[:, :JOKER],
        **_counted("melded", o["melded"]),
        **_counted("recycled", o["recycled"]),
        "drawing": o["phase"] == DRAWING,
        "claiming": o["phase"] == CLAIMING,
        "laying": o["phase"] == LAYING,
        "first_turn": o["laps"] == 0,
        "has_melded": o["has_melded"],
        "two_packs": o["packs"] == 2,
        "deck_size": o["deck_size"] / MOST_CARDS,
        "pile_size": o["pile_size"] / MOST_CARDS,
        "reshuffles_left": o["reshuffles_left"] / np.maximum(o["reshuffles"], 1),
        "last_round": 1 / np.maximum(_wide(o["max_rounds"]) - _wide(o["round"]) + 1, 1),
    }
    by_seat = _by_seat(o, players).items()
    return found | {
        f"{name}_{it}": plane[:, it] for it in range(players) for name, plane in by_seat
    }


def _by_seat(o: np.ndarray, players: int) -> dict[str, np.ndarray]:
    ends, passed_on = o["ends"][:, :players], o["passed_on"][:, :players, :JOKER]
    to_go = _wide(o["target"])[:, None] - _wide(o["totals"])
    return {
        **_counted("known", o["known"][:, :players]),
        "fits_low": ends & 1,
        "fits_high": ends >> 1 & 1,
        "fits_set": ends >> 2,
        "stand_ins": o["stand_ins"],
        "declined": passed_on & 1,
        "discarded": passed_on >> 1,
        "to_move": o["to_move"][:, None] == np.arange(players),
        "hand_size": np.tanh(o["hand_sizes"] / 20),
        "table_points": np.tanh(_wide(o["table_points"]) / 400),
        "to_go": np.tanh(np.maximum(to_go, 0) / 1000),
    }


def _counted(name: str, copies: np.ndarray) -> dict[str, np.ndarray]:
    return {name: copies[..., :JOKER] * np.float32(0.5), f"{name}_jokers": copies[..., JOKER] / 4}


def _single(name: str, numbers: np.ndarray) -> dict[str, np.ndarray]:
    return {name: _ONE_HOT[numbers, :JOKER], f"{name}_joker": numbers == JOKER + 1}


def _pile(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The copies of each card, and how near the top its highest copy lies."""
    rows, depths = np.nonzero(numbers)
    places = rows, numbers[rows, depths] - 1
    copies, nearness = np.zeros((2, len(numbers), CARDS), np.float32)
    np.add.at(copies, places, 1)
    np.maximum.at(nearness, places, _DEPTHS[depths])
    return copies, nearness


def _wide(digits: np.ndarray) -> np.ndarray:
    return 100 * digits[..., 0].astype(np.int32) + digits[..., 1]
