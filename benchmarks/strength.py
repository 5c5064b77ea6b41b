"""The strength of the shipped agents, on deals that took no part in training or tuning."""

import sys
from typing import Any

import numpy as np

from kaartspel.agents import load_agent
from kaartspel.arena import tournament
from kaartspel.envs import GAMES, Batch
from kaartspel.train.runs.calibration import played_positions

SEED = 20270101
MATCHES = {"duizenden": 10_000, "eenendertigen": 100_000}
BINS = np.linspace(0, 1, 11)


def matches_at(name: str, players: int) -> int:
    """Large Duizenden tables play long, and their results are clear sooner."""
    return 4 * MATCHES[name] // players**2 if name == "duizenden" else MATCHES[name]


def wins(name: str, agent: str, rival: str, players: int = 2, **rules: Any) -> None:
    """`agent` in one seat, and `rival` in all others."""
    agents, matches = [agent, *[rival] * (players - 1)], matches_at(name, players)
    options = {"players": players, "rules": rules, "matches": matches, "seed": SEED, "workers": 2}
    it = tournament(name, agents, **options).agents[0]
    label = f"{agent} against {players - 1} {rival} {rules or ''}"
    print(
        f"{label:60}{it.win_rate:6.1%} ({it.low:.1%} to {it.high:.1%}) of {it.matches:,}",
        flush=True,
    )


def calibration(name: str, players: int) -> None:
    """Champions play each other, and a random tenth of their choices is looked at."""
    champion, generator = load_agent("champion", name), np.random.default_rng(SEED)
    batch = Batch(
        name,
        generator.integers(
            2**62, size=matches_at(name, players) // (4 if name == "duizenden" else players)
        ),
        players=players,
    )
    positions, payoffs = played_positions(champion, batch, generator)
    said = champion.network.win_chances(positions.numpy())
    won, bins = payoffs.numpy(), np.digitize(said, BINS[1:-1])
    groups = [(said[bins == it], won[bins == it]) for it in np.unique(bins)]
    gap = sum(abs(a.sum() - b.sum()) for a, b in groups) / len(said)
    print(
        f"{players} players, said and won:", *(f"{a.mean():.0%}/{b.mean():.0%}" for a, b in groups)
    )
    print(f"  the mean gap is {100 * gap:.1f} points, over {len(batch):,} matches", flush=True)


def main(names: list[str]) -> None:
    for name in names:
        print(f"\n{name}")
        wins(name, "expert", "greedy")
        for rival in "greedy", "expert":
            wins(name, "champion", rival)
        for players in range(3, GAMES[name].max_players + 1):
            wins(name, "champion", "greedy", players)
        other_rules = {"duizenden": [{"packs": 1}, {"reshuffles": 0, "target": 300}]}.get(
            name, [{"scoring": "highest"}, {"swap_all": True, "vuile_was": "always"}]
        )
        for rules in other_rules:
            wins(name, "champion", "greedy", 3, **rules)
        for players in 2, 4:
            calibration(name, players)


if __name__ == "__main__":
    main(sys.argv[1:] or list(GAMES))
