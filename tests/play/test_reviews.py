"""Hints and reviews: their numbers come from the analysis, and their reasons from facts."""

import json
import shutil
import threading
from types import SimpleNamespace

import pytest
from helpers import DATA
from hosting import House, eventually, four_left, played

from kaartspel.envs import new_game
from kaartspel.play.analysis import judging
from kaartspel.play.analysis.worker import Analyst
from kaartspel.play.errors import Refused
from kaartspel.play.games import table_game
from kaartspel.play.past import reviews
from kaartspel.play.storage.store import data_folder
from kaartspel.play.words import in_english, words

MAKES_31 = "7H KS TS JC TH JH AS 8D QD"


def test_a_hint_does_not_depend_on_hidden_cards():
    house, hints = House(), []
    for seed, rest in enumerate(["AS KS QD 8C 9D 7H 7D 8H AC", "7S 8D 9H 8C 9D 7H JS JD JH"]):
        deck = f"7C TD AH {rest}".replace("8C 9D 7H", "8C 9D TH")
        game = played(new_game("eenendertigen", seed, [deck], vuile_was="always"), "keep")
        match = house.seat(game, 0, "greedy")
        hints.append(house.host().ask(f"matches/{match}/hint", version=0).text)
    assert hints[0] == hints[1]
    assert 0 < json.loads(hints[0])["chance"] < 1


@pytest.mark.slow
def test_a_missed_way_out_is_a_mistake_and_its_adds_name_their_meld(monkeypatch):
    """Laying the four clubs goes out, with a large lead."""
    monkeypatch.setattr(judging, "EFFORT", 0.5)
    game = played(four_left("JC QC KC AC", "8H", target=200), "draw")
    judgement = judging.judge(game, "discard JC")
    assert judgement["is_mistake"]
    adds = [step for step in judgement["best"] if step["move"].startswith("add")]
    assert adds
    assert all(step["onto"][0].endswith("C") for step in adds)
    assert [game.play(step["move"]) for step in judgement["best"]][-1]
    assert judgement["played"]["reasons"][0]["key"] in ("reason_way_out", "reason_points")


def verdict(move, cost=0.0, low=0.0, **facts):
    return SimpleNamespace(
        move=move,
        line=(move,),
        chance=0.6 - cost,
        cost=cost,
        low=low,
        high=2 * cost - low,
        facts=facts,
    )


def test_a_step_of_a_hinted_way_out_is_never_a_mistake(monkeypatch):
    before = played(four_left("JC QC KC AC", "8H", target=200), "draw")
    first, second, *_ = (it["move"] for it in judging.hint(before)["options"][0]["line"])
    game, better = played(before.copy(), first), verdict("discard *", points=90, ends_round=0)
    ruling = better, verdict(second, 0.1, 0.05, points=0, ends_round=1), True
    monkeypatch.setattr(judging.advice, "judge", lambda *arguments: ruling)
    assert judging.judge(game, second)["is_mistake"]
    assert not judging.judge(game, second, [before])["is_mistake"]


def reasons(game, worse, best):
    found = table_game(game.name).reasons(game, 0.1).against(worse, best)
    return {it["key"]: it["values"] for it in found if it["key"] != "reason_next_reach"}


def test_a_reason_is_given_only_for_a_fact_that_differs():
    game = played(new_game("eenendertigen", 0, [MAKES_31]), "keep")
    best = verdict("swap 7H QD", next_makes_31=0.02, loses_life=0.3, makes_31=0.2)
    alike = verdict("swap 7H 8D", next_makes_31=0.06, loses_life=0.32, makes_31=0.2)
    assert reasons(game, alike, best) == {}
    assert reasons(game, verdict("swap KS 8D", next_makes_31=0.41, loses_life=0.58), best) == {
        "reason_hand": [10, 20],
        "reason_next_31": [41, 2],
        "reason_loses_life": [58, 30],
        "reason_own_31": [0, 20],
    }
    game = new_game("duizenden", 0)
    out, on = (
        verdict("", points=200, ends_round=1),
        verdict("", points=4, ends_round=0, next_takes=0.7),
    )
    assert reasons(game, on, out) == {"reason_way_out": [196]}
    assert reasons(game, on, verdict("", points=6, ends_round=0, next_takes=0.1)) == {
        "reason_next_takes": [70, 10]
    }


def test_every_mistake_has_a_reason_and_every_reason_names_its_move(monkeypatch):
    ruling = verdict("swap 7H QD"), verdict("swap 7H 8D", 0.1, 0.05, ends_round=0), True
    monkeypatch.setattr(judging.advice, "judge", lambda *arguments: ruling)
    game = played(new_game("eenendertigen", 0, [MAKES_31]), "keep")
    (reason,) = judging.judge(game, "swap 7H 8D")["played"]["reasons"]
    assert "“swap 7H 8D” apart from “swap 7H QD”. The cost comes from playing" in in_english(reason)
    for language in "en", "nl":
        texts = [text for key, text in words(language).items() if key.startswith("reason_")]
        assert [text for text in texts if "“{0}”" not in text] == []


def test_a_hint_to_pass_says_why():
    """Every swap would break up a hand of 30."""
    game = played(new_game("eenendertigen", 0, ["KS QS JS 7C 8D TH 7H 8C TD"]), "keep")
    best = judging.hint(game)["options"][0]
    assert in_english(best["reasons"][0]).startswith("With “pass” you keep your 30")


def test_the_dealers_blind_choice_never_has_a_cost():
    game = new_game("eenendertigen", 0)
    options = judging.hint(game)["options"]
    options += [judging.judge(game, move)["played"] for move in ("keep", "switch")]
    assert [(it["cost"], it["high"]) for it in options] == [(0, 0)] * 4


def test_a_review_of_an_earlier_release_is_judged_anew_and_a_try_only_from_its_start():
    house = House()
    game = played(new_game("eenendertigen", 0, [MAKES_31], lives=1), "keep, swap KS 8D, pass, pass")
    match, you = house.seat(game, 0, "greedy", tried_from=2), house.host()
    option = {"line": [{"move": "swap KS 8D"}], "cost": 0.9, "low": 0.8, "high": 1}
    reason = {"key": "reason_gives_31", "values": [["KS"], 4, 0]}
    old = {"at": 1, "round": 1, "chance": 1, "played": option | {"reasons": [reason]}}
    stored = {"format": 1, "moves": [old | {"best": [{"move": "swap 7H AS"}], "is_mistake": True}]}
    (data_folder("reviews") / f"{match}-0.json").write_text(json.dumps(stored))
    judged = eventually(lambda: you.get(f"matches/{match}/review").json()["judged"])
    assert [it["at"] for it in judged] == [3]


@pytest.mark.slow
def test_a_review_opens_at_once_fills_in_and_is_kept(monkeypatch):
    house, may_judge = House(), threading.Event()
    game = played(new_game("eenendertigen", 0, [MAKES_31], lives=1), "keep, swap KS 8D, pass, pass")
    match, you = house.seat(game, 0, "greedy"), house.host()
    monkeypatch.setattr(reviews, "judge", lambda *it: may_judge.wait(60) and judging.judge(*it))
    outline = you.get(f"matches/{match}/review").json()
    assert (outline["to_judge"], outline["ending"]) == (2, {"at": 4, "chance": 0})
    assert you.step(you.state(you.start("eenendertigen", "greedy"))).status_code == 200
    may_judge.set()
    (trend,) = eventually(lambda: you.get("history").json()["costs"])

    monkeypatch.setattr(reviews, "judge", None)
    first, last = House().host().get(f"matches/{match}/review").json()["judged"]
    # With 31 for the taking and one life, only a 31 or 32 across the table could have beaten her.
    assert (first["is_mistake"], first["best"]) == (True, [{"move": "swap 7H AS"}])
    assert first["chance"] > 0.9
    assert trend["cost"] == pytest.approx((first["played"]["cost"] + last["played"]["cost"]) / 2)


@pytest.mark.slow
def test_a_review_goes_on_when_its_folder_is_deleted(caplog):
    house = House()
    game = played(new_game("eenendertigen", 0, [MAKES_31], lives=1), "keep, swap KS 8D, pass, pass")
    match, you, folder = house.seat(game, 0, "greedy"), house.host(), data_folder("reviews")
    shutil.rmtree(folder)
    eventually(lambda: you.get(f"matches/{match}/review").json()["to_judge"] == 0)
    eventually(lambda: caplog.records or (folder / f"{match}-0.json").exists())
    assert caplog.records == []


def test_only_a_finished_match_of_ones_own_can_be_asked_about():
    house = House(share=True)
    anna, bram = house.guest("Anna"), house.guest("Bram")
    game = played(new_game("eenendertigen", 0, [MAKES_31], lives=1), "keep, swap KS 8D, pass")
    running, over = (
        house.seat(game, anna, "greedy"),
        house.seat(played(game, "pass"), anna, "greedy"),
    )
    for action, body in ("hint", {}), ("ways", {"cards": []}), ("try", {"moves": ["pass"]}):
        asks = (anna, running, 1), (bram, over, 1), (anna, over, 4), (anna, over, -1)
        keys = [
            who.ask(f"matches/{match}/review/{action}", version=at, **body).json()["key"]
            for who, match, at in asks
        ]
        assert keys == ["not_over", "not_found", "not_found", "not_found"]
    refusal = anna.ask(f"matches/{over}/review/try", version=1, moves=["verbied"])
    assert refusal.json() == {"rule": "needs_31"}


def test_a_record_file_is_stepped_through_with_open_hands(name):
    path = DATA / "format-1" / f"{name}.jsonl"
    you, moves = House(records=path).host(), json.loads(path.read_text().splitlines()[1])["moves"]
    pages = [
        f"records/2/positions?seat=1&page={it}" for it in range(len(moves) // reviews.PAGE + 1)
    ]
    *steps, end = [step for page in pages for step in you.get(page).json()]
    assert [it["entry"]["move"] for it in steps] == moves
    assert all(steps[1]["view"]["hands"])
    assert end["view"]["is_over"]


def test_people_take_turns_at_the_analysis_and_a_hint_goes_first():
    worker, order, gate = Analyst(), [], threading.Event()

    def job(name):
        for _ in range(3):
            assert gate.wait(60)
            order.append(name)
            yield

    started = threading.Event()
    worker.ask("host", lambda: started.set() or gate.wait(60))
    assert started.wait(60)
    for _ in range(5):
        worker.work_on("anna", job("a"))
    worker.work_on("bram", job("b"))
    hint = worker.ask("cor", lambda: order.append("hint"))
    with pytest.raises(Refused):
        worker.ask("cor", list)
    gate.set()
    hint.result(60)
    eventually(lambda: len(order) == 7)
    assert order == ["hint", *"ababab"]
