"""`keep_going` and `time_limit`: one bad entrant does not end a tournament."""

import dataclasses
import json
import os
from pathlib import Path

import psutil
import pytest
from helpers import run, survivors
from typer.testing import CliRunner

from kaartspel.agents import Agent
from kaartspel.arena import Stopped, reports, tournament
from kaartspel.cli.main import app
from kaartspel.envs import KaartspelError

GAME = "eenendertigen"
CLASS = """\
import concurrent.futures, os, time; POOL = concurrent.futures.ProcessPoolExecutor(1)
class Fine:
    def __init__(self, game, seed): print(POOL.submit(os.getpid).result(), file=open("pids", "a"))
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
    assert len(helpers := set(map(int, Path("pids").read_text().split()))) == 3
    assert not survivors(psutil.Process(it) for it in helpers if psutil.pid_exists(it))
    assert [it.name for it in results.agents] == agents[2:]
    assert results.withdrawn == {
        "pupils:Stubborn": f"took over 2 s for one call (in {Path('pupils.py').resolve()}, line 7)",
        "pupils:Crashing": "ended its process, with status 3",
    }


SUSPENDING = """\
import os, time
from numba.core.compiler_lock import global_compiler_lock
time.sleep(1.1)
class Suspending:
    def __init__(self, game, seed): pass
    def act(self, observations, masks):
        if not os.path.exists("done"):
            both = f"{os.getppid()} {os.getpid()}"
            os.system(f"touch done; kill -STOP {both}; sleep 1.5; kill -CONT {both}")
        elif not os.path.exists("compiled"):
            with global_compiler_lock:
                os.system("touch compiled; sleep 1.1")
        return masks.argmax(axis=1)
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="suspends with POSIX signals")
def test_loading_compiling_and_being_suspended_do_not_count_against_the_limit():
    Path("pupil.py").write_text(SUSPENDING)
    done = run("tournament", GAME, "pupil:Suspending", "random", "--matches=2", "--time-limit=1")
    assert (done.returncode, Path("compiled").exists()) == (0, True), done.stderr


READER = """\
import os
{}
class Reader:
    def __init__(self, game, seed): assert open("note").read() == __name__
    def act(self, observations, masks):
        assert open("note").read() == __name__
        return masks.argmax(axis=1)
"""


def test_an_entrant_changes_the_folder_for_itself_alone():
    home = Path.cwd()
    Path("own").mkdir()
    Path("own/r.json").write_text("precious")
    for name, folder, code in ("mover", "own", "os.chdir('own')"), ("stayer", "", ""):
        Path(f"{name}.py").write_text(READER.format(code))
        Path(folder, "note").write_text(name)
    agents = "mover:Reader", "stayer:Reader", "absent:make", "--keep-going"
    command = ["tournament", GAME, *agents, "--matches=2", "--json=r.json"]
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    assert (Path.cwd(), Path("own/r.json").read_text()) == (home, "precious")
    results = json.loads(Path("r.json").read_text())
    assert (results["matches"], [*results["withdrawn"]]) == (2, ["absent:make"])
