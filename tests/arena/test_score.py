import json
from pathlib import Path

import pytest
from helpers import DATA, undocumented
from typer.testing import CliRunner

from kaartspel.agents import load_agent
from kaartspel.arena import score, scores, tournament
from kaartspel.cli.main import app
from kaartspel.envs import KaartspelError

GAME = "eenendertigen"


@pytest.mark.slow
def test_a_yardstick_scores_par_against_itself_and_a_stronger_one_holds_it_below():
    """With the seats rotated, equal agents that draw nothing at random split every deal."""
    found = score(load_agent("greedy", GAME), fraction=0.01)
    for marks, par, matches in (found.against, 0.5, 240), (found.table_of_four, 0.25, 160):
        assert (marks["greedy"].value, marks["greedy"].matches) == (par, matches)
        assert marks["greedy"].margin.value == pytest.approx(0, abs=1e-6)
    assert found.against["champion-2"].high < 0.5
    assert found.against["champion-2"].margin.high < 0


def test_protocol_1_gives_the_figures_that_it_gave_in_release_0_3_0():
    found = score("random", GAME, fraction=0.002)
    marks = [*found.against.values(), *found.table_of_four.values()]
    expected = [-0.8235, -0.9329, -0.9189, -0.7333, -0.6885, -0.6856]
    # The champion's moves that tie may round apart differently on another CPU.
    assert [it.margin.value for it in marks] == pytest.approx(expected, abs=0.02)
    assert [it.margin.value for it in marks[::3]] == pytest.approx(expected[::3], abs=1e-4)
    assert not undocumented(found.as_dict(), "a score") - {*scores.YARDSTICKS}


@pytest.mark.slow
def test_the_card_and_its_json_repeat_exactly():
    run, texts = str(DATA / "format-2" / f"{GAME}-run"), []
    for _ in range(2):  # The second replaces the first one's file.
        options = "--fraction", "0.001", "--sample", "--json", "s.json"
        card = CliRunner().invoke(app, ["score", run, *options], catch_exceptions=False).output
        texts.append(Path("s.json").read_text())
    stored = json.loads(texts[0])
    assert texts[0] == texts[1]
    assert (stored["protocol"], stored["game"], stored["sampled"]) == (1, GAME, True)
    assert "{low:.1%} to {high:.1%}".format(**stored["against"]["champion-2"]) in card
    assert stored["table_of_four"]["expert"]["margin"].keys() == {"value", "low", "high"}


def test_no_tournament_can_be_given_the_protocols_deals():
    with pytest.raises(KaartspelError, match="a seed is"):
        tournament(GAME, ["greedy", "random"], seed=scores.SEED)


@pytest.mark.parametrize(
    ("arguments", "fraction", "reason"),
    [
        (["champion"], 1, "say which with --game"),
        (["random", "kuhn"], 1, "(?s)kuhn has no greedy.*kaartspel tournament kuhn random random"),
        (["greedy", GAME], 0, "fraction is above 0"),
    ],
)
def test_what_cannot_be_scored_is_refused(third_game, arguments, fraction, reason):
    with pytest.raises(KaartspelError, match=reason):
        score(*arguments, fraction=fraction)
