"""The numbered champions never change, and records say which one played."""

import shutil
from pathlib import Path

import pytest
from helpers import DATA

from kaartspel.agents.loading import as_name
from kaartspel.agents.portable import PortableAgent
from kaartspel.arena import read_decisions, read_record, tournament

GAME = "eenendertigen"
CHAMPION_2 = {
    "duizenden": "cb50086ef2e74d22",
    "eenendertigen": "9ef5a2eae5e94a49",
}  # The weights of release 0.2.0.


def test_champion_2_is_frozen(name):
    assert PortableAgent.pack(" Champion-2", name).fingerprint.startswith(CHAMPION_2[name])


def test_records_keep_the_number():
    results = tournament(GAME, ["champion", "champion"], matches=2, record="r.jsonl")
    assert [it.name for it in results.agents] == ["champion", "champion #2"]
    assert sorted(read_record("r.jsonl").agents) == ["champion-2", "champion-2 #2"]
    assert len(read_decisions("r.jsonl", "champion").actions)


def test_a_namesake_is_not_taken_for_the_champion():
    shutil.copytree(DATA / "format-2" / f"{GAME}-run", "champion")
    for other in {"champion": "greedy"}, {"champion": Path("champion")}:
        tournament(GAME, other | {"b": "random"}, matches=2, record="r.jsonl")
        assert sorted(read_record("r.jsonl").agents) == ["b", "champion"]
    assert as_name(Path("champion-2")) != "champion-2"


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        {"wrong_pass": True, "after_31": "last_turn"},
        {"last_chance": True, "open_pot": True, "after_31": "all_lose"},
    ],
)
def test_the_champion_beats_greedy_under_the_house_rules(rules):
    results = tournament("eenendertigen", ["champion", "greedy"], rules=rules, matches=200)
    assert results.agents[0].low > 0.5
