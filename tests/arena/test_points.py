"""A game that pays points is ranked by them, and a small one gets an exact exploitability."""

import json
import signal
from pathlib import Path

import kuhn
import numpy as np
import pyspiel
import pytest
from helpers import TINY, as_arguments, undocumented
from open_spiel.python import policy
from open_spiel.python.algorithms.exploitability import exploitability
from typer.testing import CliRunner

from kaartspel.agents import Agent, load_agent
from kaartspel.agents.portable import PortableAgent
from kaartspel.arena import reports, tournament
from kaartspel.arena.blocks import play_block
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.page import as_html
from kaartspel.cli.main import app
from kaartspel.envs import new_game
from kaartspel.train import load_config, train
from kaartspel.train.exploits import exact, exploiting
from kaartspel.train.runs.evaluation import FINAL, Evaluator
from kaartspel.train.runs.resume import Logbook
from kaartspel.train.runs.training import _shortfall

pytestmark = pytest.mark.usefixtures("third_game")
TWO = {"players": 2}
JACK, QUEEN, KING = range(3)


class Maniac(Agent):
    def act(self, observations, masks):
        return np.where(masks[:, kuhn.BET], kuhn.BET, kuhn.CALL)


class Careful(Agent):
    """Never bets. It calls with the king, and with the queen if it has checked."""

    def act(self, observations, masks):
        seen = kuhn.LAYOUT.named(observations)
        calls = (seen["card"] == KING) | (seen["card"] == QUEEN) & (seen["turns"] == 2)
        return np.where(masks[:, kuhn.CHECK], kuhn.CHECK, kuhn.FOLD + calls)


def test_who_earns_more_ranks_above_who_wins_more_often():
    """Careful wins 5 hands in 12, and 1/6 of a chip a hand, which is a margin of 1/3."""
    results = tournament("kuhn", [Maniac(), Careful()], matches=6000)
    assert results.agents[1].win_rate == pytest.approx(5 / 12, abs=0.02)
    assert (results.ranking, results.as_dict()["ranked_by"]) == ([1, 0], "margin")
    assert results.leads[1][0].value == pytest.approx(1 / 3, abs=0.1)
    assert results.leads[0][1].value == -results.leads[1][0].value
    assert undocumented(results.as_dict(), "a tournament") == {*results.rules}
    assert "the margin ranks" in reports.remarks(results)[0]
    assert f'class="ahead">{reports.margin_text(results.leads[1][0])}' in as_html(results)


def test_an_agent_that_wins_more_often_than_its_start_but_earns_less_is_called_weaker():
    config = load_config("kuhn", {"evaluation.final_matches": 4000})
    evaluator = Evaluator(config, None, lambda blocks: [*map(play_block, blocks)])
    start, new = (PortableAgent.pack(it, "kuhn") for it in (Careful(), Maniac()))
    rate, margin = evaluator.against(Entrant("start", start), new, FINAL, 0)
    assert rate.low > 0.5 and margin.value == pytest.approx(-1 / 3, abs=0.1)
    assert "it loses" in _shortfall(config, Logbook(against_start=rate, loss_to_start=1 / 3))


def test_exact_figures_that_are_worked_out_by_hand(caplog):
    """With J, Q and K, the best reply to Careful wins -1/2, 0 and 1 chips in seat 0. In seat 1 a
    bet is also called by the queen, and it wins -1, 0 and 3/2."""

    class Whimsical(Agent):
        def act(self, observations, masks):
            return chance.act(observations, masks)

    tree, chance = exact.tree_of("kuhn", TWO), load_agent("random", "kuhn", 0)
    assert tree.exploitability(Careful()) == pytest.approx(1 / 6)
    assert tree.exploitability(chance) == pytest.approx(11 / 24)
    assert tree.exploitability(Whimsical()) is None
    assert "does not say how likely" in caplog.text


def test_a_game_that_is_too_large_has_no_exact_figure(monkeypatch):
    monkeypatch.setattr(exact, "MOST_POSITIONS", 50)
    assert exact.tree_of("kuhn", TWO) is exact.tree_of("duizenden", TWO) is None


@pytest.mark.slow
def test_ctrl_c_keeps_the_finished_snapshots_with_their_exact_figures(monkeypatch):
    tiny = TINY | {"evaluation.against": ["random"]}
    first, _ = sorted(train("kuhn", "run", overrides=tiny).folder.glob("snapshots/*"))
    calls = iter([lambda: None, lambda: signal.raise_signal(signal.SIGINT)])
    monkeypatch.setattr(exploiting, "look_ahead", lambda *arguments: next(calls)())
    options = "--snapshots", "--out=out", "--json=x.json", *as_arguments(tiny | {"steps": 1})
    done = CliRunner().invoke(app, ["exploit", "run", *options], catch_exceptions=False)
    written = json.loads(Path("x.json").read_text())
    assert (done.exit_code, written["stopped"], written["sampled"]) == (130, "interrupted", True)
    assert [it["steps"] for it in written["snapshots"]] == [int(first.stem)]
    assert written["exact"] == pytest.approx(kuhn_exploitability(load_agent(first, "kuhn")), 1e-5)
    assert f"{written['exact']:.3f}" in done.output
    assert Path("out/exploitability.png").exists()


def kuhn_exploitability(agent):
    """In chips, by OpenSpiel's own Kuhn poker, whose states are a card and the moves so far."""
    theirs = pyspiel.load_game("kuhn_poker")
    table = policy.TabularPolicy(theirs)
    for key, row in table.state_lookup.items():
        cards = ["JQK"[(int(key[0]) + it) % 3] + "S" for it in (0, 1)]
        game = new_game("kuhn", 0, [cards if len(key) % 2 else cards[::-1]])
        for move in key[1:]:
            game.play(game.legal_moves()[move == "b"])
        odds = agent.preferences(game)
        table.action_probability_array[row] = [odds[it] for it in game.legal_moves()]
    return exploitability(theirs, table)
