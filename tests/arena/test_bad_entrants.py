"""`keep_going` and `time_limit`: one bad entrant does not end a tournament."""

import dataclasses
from pathlib import Path

import psutil
import pytest

from kaartspel.agents import Agent
from kaartspel.arena import Stopped, reports, tournament
from kaartspel.envs import KaartspelError

GAME = "eenendertigen"
CLASS = """\
import os, time
class Fine:
    def __init__(self, game, seed): print("Hello")
    def act(self, observations, masks): return masks.argmax(axis=1)
class Stubborn(Fine):
    def act(self, observations, masks):
        sum(range(10**15))  # It holds the GIL, and no signal reaches it.
class Crashing(Fine):
    def act(self, observations, masks): os._exit(3)
class Thoughtful(Fine):
    def choose(self, game):
        time.sleep(0.05 if len(game.moves) == 0 else 0)
        return game.legal_moves()[0]
"""


class Failing(Agent):
    """Plays the first legal move until it and its copies have been asked `calls` times."""

    def __init__(self, calls):
        Failing.calls = calls

    def act(self, observations, masks):
        Failing.calls -= 1
        if Failing.calls < 0:
            raise ValueError("worn\nout")
        return masks.argmax(axis=1)


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3])
def test_the_others_get_the_tournament_that_they_would_have_had_alone(players):
    options = {"matches": 12, "players": players, "rules": {"lives": 1}}
    good = {"a": "greedy", "b": "random"}
    alone = tournament(GAME, good, record="alone.jsonl", **options)
    entrants = good | {"typo": "absent:make", "late": Failing(2)}
    results = tournament(GAME, entrants, record="all.jsonl", keep_going=True, **options)
    assert dataclasses.replace(results, withdrawn={}) == alone
    assert Path("all.jsonl").read_text() == Path("alone.jsonl").read_text()
    typo, late = reports.withdrawals(results)
    assert typo.startswith("Withdrawn: typo could not be loaded: cannot import absent:make")
    assert late.startswith("Withdrawn: late raised ValueError: worn out (in ")
    assert reports.as_csv(results).splitlines()[1].endswith("typo; late")


def test_it_takes_two_to_go_on():
    with pytest.raises(KaartspelError, match="fewer than two agents are left\nabsent:make could"):
        tournament(GAME, ["greedy", "absent:make"], keep_going=True)
    with pytest.raises(Stopped, match="fewer than two agents are left\nFailing raised"):
        tournament(GAME, ["greedy", Failing(0)], keep_going=True)


@pytest.mark.parametrize("limit", [0, -1, float("nan"), float("inf")])
def test_a_senseless_limit_is_refused(limit):
    with pytest.raises(KaartspelError, match="the time limit is from"):
        tournament(GAME, ["greedy", "random"], time_limit=limit)


@pytest.mark.slow
def test_agents_that_hang_or_crash_are_withdrawn_and_the_limit_is_for_each_call():
    """`Thoughtful` opens 50 matches at once, which together take longer than the limit."""
    Path("pupils.py").write_text(CLASS)
    agents = ["pupils:Stubborn", "pupils:Crashing", "pupils:Thoughtful", "random"]
    options = {"matches": 100, "rules": {"lives": 1}, "keep_going": True, "time_limit": 2}
    before = psutil.Process().children()
    results = tournament(GAME, agents, **options)
    assert set(psutil.Process().children()) <= set(before)
    assert [it.name for it in results.agents] == agents[2:]
    assert results.withdrawn == {
        "pupils:Stubborn": f"took over 2 s for one call (in {Path('pupils.py').resolve()}, line 7)",
        "pupils:Crashing": "ended its process, with status 3",
    }
