import csv
import io
import json
import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import DATA

from kaartspel.agents import Agent, load_agent
from kaartspel.arena import Interrupted, Stopped, read_records, reports, tournament
from kaartspel.arena.page import as_html
from kaartspel.envs import KaartspelError, new_game

GAME = "eenendertigen"
RUN = DATA / "format-1" / "eenendertigen-run"


class Failing(Agent):
    """Plays like greedy until it and its copies have been asked `calls` times."""

    def __init__(self, calls, how):
        Failing.calls, self.how, self.greedy = calls, how, load_agent("greedy", GAME)

    def act(self, observations, masks):
        Failing.calls -= 1
        if self.calls >= 0:
            return self.greedy.act(observations, masks)
        if self.how == "illegal":
            return masks.argmin(axis=1)
        raise self.how


def test_the_same_agent_twice_splits_every_deal(name):
    results = tournament(name, ["greedy", "greedy"], matches=39)
    assert [(it.name, it.win_rate) for it in results.agents] == [
        ("greedy", 0.5),
        ("greedy #2", 0.5),
    ]
    assert (results.matches, results.deals) == (40, 20)
    assert results.agents[0].margin.value == 0
    assert "greedy and greedy #2 cannot be told apart." in reports.remarks(results)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agents", "players", "matches"), [(4, 2, 36), (4, 3, 24), (2, 4, 8), (2, 3, 6), (3, 5, 15)]
)
def test_everyone_gets_every_seat_of_every_deal_equally_often(agents, players, matches):
    entries = {f"agent {i}": "random" for i in range(agents)}
    results = tournament(GAME, entries, players=players, matches=5, record="games.jsonl")
    records = list(read_records("games.jsonl"))
    seats = Counter(
        (it.seed, seat, agent) for it in records for seat, agent in enumerate(it.agents)
    )
    assert len(records) == results.matches == matches
    assert len(seats) == results.deals * players * agents
    assert len(set(seats.values())) == 1
    for standing in results.agents:
        own = [it for it in records if standing.name in it.agents]
        wins = sum(it.agents[it.winners[0]] == standing.name for it in own)
        assert standing.win_rate == pytest.approx(wins / len(own))


def test_the_margin_is_points_a_round():
    results = tournament("duizenden", ["greedy", "random"], matches=4, record="games.jsonl")
    games = [(it.replay(), it.agents.index("greedy")) for it in read_records("games.jsonl")]
    lead = sum(game.scores[seat] - game.scores[1 - seat] for game, seat in games)
    assert results.agents[0].margin.value == pytest.approx(
        lead / sum(game.round for game, _ in games)
    )


@pytest.mark.slow
def test_results_depend_on_the_seed_and_not_on_the_workers():
    def play(**options):
        return tournament(GAME, [RUN, "random", "greedy"], matches=1100, sample=True, **options)

    assert play(seed=1, workers=2) == play(seed=1)
    assert play(seed=2).agents != play(seed=1).agents


def test_precision_plays_on():
    results = tournament(GAME, ["expert", "greedy"], matches=100, precision=0.01)
    assert results.matches > 2000
    assert all(it.high - it.win_rate <= 0.01 >= it.win_rate - it.low for it in results.agents)


def test_ratings_are_anchored_on_greedy():
    first, second = tournament(GAME, ["random", "greedy"], matches=2000).agents
    assert second.rating.value == 0
    assert 1 / (1 + 10 ** (-first.rating.value / 400)) == pytest.approx(first.win_rate, abs=0.002)


def test_snapshots_enter_in_place_of_their_run():
    names = [it.name for it in tournament(GAME, [RUN, "greedy"], matches=2, snapshots=True).agents]
    assert names == [f"{RUN}@{int(file.stem)}" for file in sorted(RUN.glob("snapshots/*"))] + [
        "greedy"
    ]


def test_an_agent_from_a_users_module(tmp_path):
    (tmp_path / "first_mover.py").write_text(
        "class First:\n"
        "    def __init__(self, game, seed): assert (game, type(seed)) == ('eenendertigen', int)\n"
        "    def act(self, observations, masks): return masks.argmax(axis=1)\n"
    )
    assert tournament(GAME, ["first_mover:First", "greedy"], matches=200).agents[0].high < 0.5


@pytest.mark.parametrize(
    ("module", "source", "line"),
    [
        ("leaves_at_import", "sys.exit()", 2),
        ("leaves_in_factory", "def make(game, seed):\n    sys.exit(0)", 3),
        ("fails_in_numpy", "def make(game, seed):\n    pass\n    numpy.stack([])", 4),
    ],
)
def test_a_failing_factory_is_shown_with_its_own_line(tmp_path, module, source, line):
    (tmp_path / f"{module}.py").write_text(f"import sys, numpy\n{source}\n")
    with pytest.raises(KaartspelError, match=rf"{module}\.py, line {line}\)"):
        tournament(GAME, [f"{module}:make", "greedy"])


@pytest.mark.parametrize(
    ("how", "stop", "reason"),
    [
        ("illegal", Stopped, "(?s)^mine played the illegal action.*deal with seed"),
        (
            ZeroDivisionError("oops"),
            Stopped,
            "(?s)^mine raised ZeroDivisionError: oops .in .*tournament.py, line.*deal with seed",
        ),
        (SystemExit(0), Stopped, "^mine raised SystemExit: 0"),
        (KeyboardInterrupt(), Interrupted, "interrupted"),
    ],
)
@pytest.mark.slow
def test_finished_matches_are_kept_when_play_stops(how, stop, reason):
    with pytest.raises(stop, match=reason) as caught:
        tournament(
            GAME, {"mine": Failing(400, how), "other": "greedy"}, matches=50_000, record="r.jsonl"
        )
    results = caught.value.results
    assert 0 < results.matches < 50_000
    assert results.matches == len(open("r.jsonl").readlines())  # noqa: SIM115
    assert json.loads(reports.as_json(results))["stopped"]


def test_the_named_deal_shows_the_failure():
    class FearsThreeAces(Agent):
        def act(self, observations, masks):
            if (new_game(GAME).spec.layout.named(observations)["worth"] == 64).any():
                raise ValueError
            return masks.argmax(axis=1)

    with pytest.raises(Stopped) as caught:
        tournament(
            GAME, [FearsThreeAces(), FearsThreeAces()], matches=20_000, rules={"scoring": "highest"}
        )
    seed = int(str(caught.value).split("seed ")[1].split()[0])
    assert any(all(card[0] == "A" for card in hand) for hand in new_game(GAME, seed).hands())


@pytest.mark.parametrize(
    ("agents", "options", "reason"),
    [
        (["greedy"], {}, "2 to 64 agents"),
        (["greedy"] * 2, {"matches": 0}, "matches must be"),
        (["greedy"] * 2, {"matches": 10**12}, "matches must be"),
        (["greedy"] * 2, {"precision": 5}, "0.01 is one point"),
        (["greedy"] * 2, {"workers": 0}, "workers must be"),
        (["greedy"] * 2, {"players": 3, "rules": {"players": 4}}, "given twice"),
        (["greedy"] * 40, {"players": 8}, "tables of 8"),
        (["greedy", object()], {}, "is no agent"),
    ],
)
def test_bad_requests_are_refused(agents, options, reason):
    with pytest.raises(KaartspelError, match=reason):
        tournament(GAME, agents, **options)


def test_names_stay_text_and_conditions_are_stated():
    names = ["=1+1", "<script>alert(1)</script>", "$\\bad{$ \x1b[2J"]
    results = tournament(
        GAME, dict.fromkeys(names, "random"), matches=2, seed=77, rules={"lives": 2}
    )
    rows = list(csv.DictReader(io.StringIO(reports.as_csv(results))))
    assert [row["name"] for row in rows] == ["'=1+1", names[1], "$\\bad{$ \\x1b[2J"]
    assert (rows[0]["seed"], rows[0]["sampled"]) == ("77", "False")
    assert [it["name"] for it in json.loads(reports.as_json(results))["agents"]] == names
    page = as_html(results)
    assert "<script" not in page
    for text in "&lt;script&gt;", "seed 77", "lives=2", "No trained agent sampled":
        assert text in page


def test_a_tournament_that_finishes_nothing_keeps_the_old_record(tmp_path):
    old = (DATA / "format-1" / "eenendertigen.jsonl").read_text()
    (tmp_path / "r.jsonl").write_text(old)
    with pytest.raises(Stopped):
        tournament(GAME, [Failing(0, "illegal"), "greedy"], record="r.jsonl")
    assert (tmp_path / "r.jsonl").read_text() == old


@pytest.mark.slow
@pytest.mark.parametrize(("players", "source"), [(2, "object"), (3, "object"), (4, "factory")])
def test_no_object_sees_a_deal_twice(players, source, monkeypatch):
    """Thirteen cards tell a deal's seats apart, and each seat opens once with them."""
    layout, objects = new_game("duizenden").spec.layout, {}

    class Spy(Agent):
        def act(self, observations, masks):
            parts = layout.named(observations)
            opening = parts["hand"][(parts["laps"] == 0) & (parts["phase"] == 0)]
            objects.setdefault(self, []).extend(hand.tobytes() for hand in opening)
            return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)

    monkeypatch.setitem(sys.modules, "spies", SimpleNamespace(make=lambda game, seed: Spy()))
    spy, rules = Spy() if source == "object" else "spies:make", {"max_rounds": 1, "reshuffles": 0}
    options = {"players": players, "rules": rules, "matches": 24, "record": "r.jsonl"}
    results = tournament("duizenden", {"a": spy, "b": spy}, **options)
    deal_of = {
        layout.named(it.start().observation(seat))["hand"].tobytes(): it.seed
        for it in read_records("r.jsonl")
        for seat in range(players)
    }
    assert sum(map(len, objects.values())) == results.matches * players
    for hands in objects.values():
        assert len({deal_of[hand] for hand in hands}) == len(hands)


def test_an_agents_generator_is_its_own_and_hides_the_seed():
    lent = []

    class Dicing(Agent):
        def __init__(self, generator):
            self.generator = generator

        def act(self, observations, masks):
            lent.append(self.generator)
            return masks.argmax(axis=1)

    mine = Dicing(generator := np.random.default_rng())
    tournament(GAME, [mine, Dicing("a torch one")], matches=2, seed=123456789)
    streams = {it for it in lent if it != "a torch one"}
    assert (len(streams), "a torch one" in lent, mine.generator) == (2, True, generator)
    assert not any("123456789" in str(it.bit_generator.seed_seq) for it in streams)


def test_copies_of_an_agent_can_share_a_model():
    class Sharing(Agent):
        def __init__(self, model):
            self.model = model

        def __deepcopy__(self, memo):
            return Sharing(self.model)

        def act(self, observations, masks):
            self.model.append(self)
            return masks.argmax(axis=1)

    tournament(GAME, [Sharing(model := []), "greedy"], matches=2)
    assert len(set(model)) == 2
