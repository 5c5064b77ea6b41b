"""An Eenendertigen observation as planes, each from 0 to 1."""

import numpy as np

from kaartspel.envs.eenendertigen.state import BLIND, CARDS, LAST_LAP

_ONE_HOT = np.eye(CARDS + 1, dtype=np.float32)[:, 1:]  # Of 1 + a card, or of 0 for none.


def planes(o: np.ndarray, players: int) -> dict[str, np.ndarray]:
    """Each has a number for every card, or one for the whole plane."""
    found = {name: o[name] for name in ("hand", "pot", "aside")}
    for slot in range(3):  # A swap's action number names a slot of each.
        found[f"hand_slot_{slot}"] = _ONE_HOT[o["hand_slots"][:, slot]]
        found[f"pot_slot_{slot}"] = _ONE_HOT[o["pot_slots"][:, slot]]
    found |= {
        "worth": o["worth"] / 64,
        "blind": o["phase"] == BLIND,
        "last_lap": o["phase"] == LAST_LAP,
        "laps": o["laps"] / np.maximum(o["max_laps"], 1),
        **{rule: o[rule] for rule in ("highest_wins", "always_wash", "swap_all")},
    }
    by_seat = _by_seat(o, players).items()
    return found | {
        f"{name}_{it}": plane[:, it] for it in range(players) for name, plane in by_seat
    }


def _by_seat(o: np.ndarray, players: int) -> dict[str, np.ndarray]:
    passed_on, seats = o["passed_on"][:, :players], np.arange(players)
    return {
        "known": o["known"],
        "declined": passed_on & 1,
        "given": passed_on >> 1,
        "last_given": _ONE_HOT[o["last_swaps"][:, :players, 0]],
        "last_taken": _ONE_HOT[o["last_swaps"][:, :players, 1]],
        "lives": o["lives"] / np.maximum(o["starting_lives"], 1)[:, None],
        **{role: o[role][:, None] == seats for role in ("dealer", "to_move", "passer")},
    }
