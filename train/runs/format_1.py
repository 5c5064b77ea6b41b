"""Migrating a resume state of format 1, which went by position and had no checksum.

Nothing here follows the games' code: it is how release 0.1.0 stored things, for good.
"""

from typing import Any

import numpy as np
import torch

from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.checkpoint import Checkpoint, Tensors
from kaartspel.train.ppo.state import CRITIC, MOMENTS, TRIAL_MOVES, parts_of

Field = tuple[str, str, tuple[int, ...], float, float]  # Name, type, shape, lowest and highest.


def _shared(seats: int) -> list[Field]:
    return [
        ("seed", "<i8", (), 0, 2**63),
        ("players", "<i8", (), 2, seats),
        ("to_move", "<i8", (), 0, seats - 1),
        ("round", "<i8", (), 1, 10**6),
        ("rounds_played", "<i8", (), 0, 10**6),
        ("is_over", "u1", (), 0, 0),
        ("is_out", "i1", (seats,), 0, 1),
        ("round_points", "<f4", (seats,), -2000, 2000),
        ("payoffs", "<f4", (seats,), 0, 0),
    ]


FIELDS: dict[str, list[Field]] = {
    "duizenden": [
        *_shared(6),
        ("packs", "<i8", (), 1, 2),
        ("target", "<i8", (), 1, 10_000),
        ("reshuffles", "<i8", (), 0, 10),
        ("max_rounds", "<i8", (), 1, 200),
        ("phase", "<i8", (), 0, 2),
        ("turns", "<i8", (), 0, 10**9),
        ("drawn", "<i8", (), -1, 52),
        ("has_melded", "u1", (), 0, 1),
        ("reshuffled", "<i8", (), 0, 10),
        ("deck_top", "<i8", (), 0, 108),
        ("deck_end", "<i8", (), 0, 108),
        ("pile_size", "<i8", (), 0, 108),
        ("melds", "<i8", (), 0, 36),
        ("ending", "<i8", (), 0, 2),
        ("ended_by", "<i8", (), 0, 5),
        ("queens_caught", "<i8", (), 0, 2),
        ("totals", "<i4", (6,), -250_000, 12_000),
        ("table_points", "<i2", (6,), 0, 2000),
        ("hand_size", "i1", (6,), 0, 108),
        ("holds", "<i8", (6,), 0, 2**53 - 1),
        ("ends", "<i8", (6, 3), 0, 2**52 - 1),
        ("stand_ins", "<i8", (6,), 0, 2**52 - 1),
        ("discarded", "<i8", (6,), 0, 2**53 - 1),
        ("declined", "<i8", (6,), 0, 2**53 - 1),
        ("deck", "i1", (108,), 0, 52),
        ("pile", "i1", (108,), 0, 52),
        ("melded", "i1", (53,), 0, 4),
        ("recycled", "i1", (53,), 0, 4),
        ("hand", "i1", (6, 53), 0, 4),
        ("known", "i1", (6, 53), 0, 4),
        ("meld_owner", "i1", (36,), 0, 5),
        ("meld_is_set", "i1", (36,), 0, 1),
        ("meld_line", "i1", (36,), 0, 12),
        ("meld_slots", "<i2", (36,), 0, 2**14 - 1),
        ("meld_jokers", "<i2", (36,), 0, 2**14 - 1),
        ("unpaired", "i1", (6,), -1, 13),
        ("origins", "<u2", (6, 53), 0, 2**16 - 1),
    ],
    "eenendertigen": [
        *_shared(8),
        ("highest_wins", "u1", (), 0, 1),
        ("always_wash", "u1", (), 0, 1),
        ("swap_all", "u1", (), 0, 1),
        ("starting_lives", "i1", (), 1, 20),
        ("max_laps", "i1", (), 1, 100),
        ("phase", "i1", (), 0, 2),
        ("ending", "i1", (), 0, 2),
        ("dealer", "<i8", (), 0, 7),
        ("passer", "<i8", (), -1, 7),
        ("laps", "i1", (), 0, 99),
        ("deck_top", "i1", (), 9, 32),
        ("deck_end", "i1", (), 32, 32),
        ("pot", "i1", (3,), 0, 31),
        ("deck", "i1", (32,), 0, 31),
        ("lives", "i1", (8,), 0, 20),
        ("hand", "i1", (8, 3), -1, 31),
        ("last_swap", "i1", (8, 2), -1, 31),
        ("aside", "<u4", (), 0, 2**32 - 1),
        ("known", "<u4", (8,), 0, 2**32 - 1),
        ("given", "<u4", (8,), 0, 2**32 - 1),
        ("declined", "<u4", (8,), 0, 2**32 - 1),
    ],
}
HIDDEN = {
    "duizenden": """
        next_points next_jokers next_queens next_plan next_rest next_rest_points next_rest_queens
        next_goes_out next_take_outs next_pile_gain next_draw_gain next_draw_goes_out
        next_draws_gain safe_discards my_chances own_draw_gain own_draw_goes_out own_draws_gain
        others_points others_plan others_fewest_rest coming_jokers coming_queens""",
    "eenendertigen": """
        next_worth next_best next_wants_mine next_calls next_offers own_best own_calls lowest
        lowest_best highest highest_best lead_now lead_best lead_pass lead_swap top_best""",
}


def migrated(stored: Checkpoint, actor: Actor) -> dict[str, Any]:
    """The state of its learner, as `PPO.state_dict` has it. `actor` is of the same run."""
    game, network = stored.header.game, stored.header.network
    if not network.factory:
        stored.weights("agent/"), stored.weights("policy/")
    old = parts_of(stored.tensors())
    new: Tensors = {}
    try:
        weights = _weight_names(old["policy"], actor)
        for part, named in old.items():
            kind, _, number = part.partition("/")
            if kind == "adam":
                new |= {f"adam/{it}/{weights[int(number)]}": named[it] for it in MOMENTS}
                new["adam/step"] = named["step"]
            elif kind == "tables":
                fields = _fields(game, named["states"].numpy())
                new |= {f"games/{number}/{name}": it for name, it in fields.items()}
                new[f"controllers/{number}"] = named["controllers"]
            else:
                new |= {f"{part}/{name}": it for name, it in named.items()}
    except (KeyError, IndexError, TypeError, ValueError):
        raise stored.damaged("its games or its optimizer cannot be right") from None
    position, hidden = network.position_features, [f"hidden {it}" for it in HIDDEN[game].split()]
    return {**new, "inputs": {CRITIC: position + hidden}, TRIAL_MOVES: 300}


def _weight_names(policy: Tensors, actor: Actor) -> list[str]:
    """In the order in which the optimizer numbered them."""

    def layers(name: str) -> list[str]:
        names = (f"{name}.{i}.{kind}" for i in range(0, 18, 2) for kind in ("weight", "bias"))
        return [it for it in names if it in policy]

    scorer = [
        *layers("actor.scorer.summary"),
        "actor.scorer.move.weight",
        *layers("actor.scorer.score"),
    ]
    if actor.blueprint.factory:
        scorer = [f"actor.scorer.{name}" for name, _ in actor.scorer.named_parameters()]
    return [*scorer, *layers("actor.chance"), *layers("critic")]


def _fields(game: str, raw: np.ndarray) -> Tensors:
    """Kernels trust a state, so raise `ValueError` for a number that is out of bounds."""
    layout = np.dtype([field[:3] for field in FIELDS[game]], align=True)
    states = raw.view(layout).reshape(len(raw))
    for name, _, _, low, high in FIELDS[game]:
        if not ((low <= states[name]) & (states[name] <= high)).all():
            raise ValueError(name)
    return {name: torch.from_numpy(states[name].copy()) for name in layout.names or ()}
