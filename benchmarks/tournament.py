"""Tournaments beside RLCard's, and the time and memory that large ones take."""

import time

from common import heading, peak_megabytes, rate, rlcard_gin_rummy, row
from kaartspel.arena import tournament


def main() -> None:
    heading("tournaments")
    start = time.perf_counter()
    tournament("eenendertigen", ["greedy", "random"], matches=1_000_000)
    seconds = time.perf_counter() - start
    print(f"A million Eenendertigen matches: {seconds:.0f} s, {peak_megabytes():.0f} MB at most.")
    peer = rate(rlcard_gin_rummy())
    row("rlcard.utils.tournament, gin rummy", peer)
    for name, matches in ("duizenden", 2000), ("eenendertigen", 20_000):
        speed = rate(lambda: tournament(name, ["expert", "greedy"], matches=matches).decisions)  # noqa: B023
        row(f"{name}, expert against greedy, one core", speed, peer)
    start = time.perf_counter()
    tournament("duizenden", ["champion", "champion"], matches=10_000, workers=2)
    print(
        f"10,000 Duizenden matches of champions, two workers: {time.perf_counter() - start:.0f} s."
    )


if __name__ == "__main__":
    main()
