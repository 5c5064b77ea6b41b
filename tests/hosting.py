"""What the table's tests share: a server in this process, and people who visit it."""

import threading
import time

from fastapi.testclient import TestClient

from kaartspel.agents import load_agent
from kaartspel.envs import new_game
from kaartspel.play.lobby import Lobby
from kaartspel.play.past.reviews import Reviews
from kaartspel.play.server import address
from kaartspel.play.server.app import make_app, make_server
from kaartspel.play.server.warm_up import WarmUp
from kaartspel.play.storage.saved import HOST, PERSON, Person
from kaartspel.play.tables import presence

ORIGIN = "http://127.0.0.1:8031"


def seat(lobby, game, *occupants, **fields):
    """Save `game` with agents, by name, and people, by number, in its seats."""
    people = {i: Person(guest=it) for i, it in enumerate(occupants) if not isinstance(it, str)}
    agents = [PERSON if i in people else it for i, it in enumerate(occupants)]
    return lobby.dealer.seat(game, agents, people, **fields)


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def hear(socket):
    """The next message that is no heartbeat."""
    return eventually(socket.receive_json)


class Clock:
    """Stands in for the server's, and moves only when it is told to."""

    def __init__(self, monkeypatch):
        self.now = 0
        monkeypatch.setattr(presence, "monotonic", lambda: self.now)


class House:
    """The application, without a socket."""

    def __init__(self, *arguments, share=False, records=None, site=None, **keywords):
        self.lobby = Lobby(*arguments, **keywords)
        self.reviews = Reviews(self.lobby, records)
        self.site = site or address.Site((ORIGIN,), share)
        self.warm_up = WarmUp()
        self.warm_up.ready.set()
        self.warm_up.progress = 1
        self.lobby.guests.keep()
        self.app = make_app(self.lobby, self.reviews, self.site, self.warm_up)

    @property
    def invitation(self):
        return f"{self.site.origins[0]}/?invitation={self.lobby.guests.list.invitation}"

    @property
    def host_link(self):
        return f"{self.site.origins[0]}/?host={self.lobby.guests.list.host_secret}"

    def stranger(self):
        visitor = Visitor(self.app, base_url=f"{self.site.origins[0]}/api/")
        visitor.lobby = self.lobby
        return visitor

    def host(self):
        visitor = self.stranger()
        visitor.get(self.host_link)
        visitor.number = HOST
        return visitor

    def newcomer(self):
        visitor = self.stranger()
        visitor.get(self.invitation)
        return visitor

    def guest(self, name):
        visitor = self.newcomer()
        assert visitor.ask("join", name=name).status_code == 200
        visitor.number = self.lobby.guests.list.last_number
        return visitor

    def seat(self, game, *occupants, **fields):
        return seat(self.lobby, game, *(getattr(it, "number", it) for it in occupants), **fields)


class Visitor(TestClient):
    def ask(self, path, /, **body):
        return self.post(path, json=body)

    @property
    def me(self):
        return self.get("session").json().get("number")

    def after_restart(self, house):
        """The same browser, at another server on the same data."""
        visitor = house.stranger()
        visitor.cookies, visitor.number = self.cookies, self.number
        return visitor

    def live(self, match, **options):
        return self.websocket_connect(f"ws://127.0.0.1:8031/api/matches/{match}/live", **options)

    def state(self, match):
        """Once the agents that are due have moved."""
        self.ask(f"matches/{match}/come-back")
        with self.live(match) as socket:
            return hear(socket)["state"]

    def start(self, game, *others, **rules):
        rules = {"players": len(others) + 1} | rules
        return self.ask("matches", game=game, rules=rules, others=others).json()["id"]

    def step(self, state, **options):
        """The last legal move, or on to the next round."""
        if state["legal"]:
            action, body = "moves", {"version": state["version"], "moves": state["legal"][-1:]}
        else:
            action, body = "continue", {"round": state["view"]["round"]}
        return self.post(f"matches/{state['id']}/{action}", json=body, **options)

    def finish(self, match):
        """Greedily, and past the requests, which would take much longer."""
        table, seat = self.lobby.tables[match], self.state(match)["seat"]
        while not self.lobby.store.read(match).record.winners:
            with table.changing() as it:
                it.go_on(seat, it.game.round)
                while it.may_move(seat):
                    move = load_agent("greedy", it.game.name).choose(it.game)
                    it.play(seat, it.saved.version, [move])
            table.let_agents_play()
        return self.state(match)


class Served(House):
    """The same on a loopback port, for browsers."""

    def __init__(self, *arguments, share=False, port=0, **keywords):
        listener = address.listen(address.LOOPBACK, port)
        self.port = listener.getsockname()[1]
        site = address.site(address.LOOPBACK, listener, share)
        super().__init__(*arguments, site=site, **keywords)
        self.url, self.server = f"{site.origins[0]}/", make_server(self.app)
        self.thread = threading.Thread(target=self.server.run, args=([listener],))
        self.thread.start()

    def stop(self):
        self.server.should_exit = True
        self.thread.join()


def played(game, moves):
    for move in filter(None, moves.split(", ")):
        game.play(move)
    return game


def second_turn(hand, top="2S", moves="", **rules):
    """Duizenden, where seat 0 has `hand` and starts its second turn with `top` on the pile."""
    theirs = f"{top} 2D 2D 4D 4D 6D 6D 8D 8D TD TD QD QD"
    game = new_game("duizenden", 0, [f"{hand} {theirs} AC KS KS JS JS"], **rules)
    return played(game, f"draw, discard KS, draw, discard {top}, {moves}")


def four_left(hand, top, **rules):
    """The same in the third turn, with a run of clubs laid and only `top` on the pile."""
    clubs = " ".join(f"{rank}C" for rank in "23456789T")
    theirs = f"{top} JD JH 2D 2D 4D 4D 6D 6D 8D 8D TD QD"
    game = new_game("duizenden", 0, [f"{clubs} {hand} {theirs} AD KS KS JS"], **rules)
    played(game, "draw, discard KS, draw, discard KS, draw, meld 2C 3C 4C")
    played(game, ", ".join(f"add {rank}C high" for rank in "56789T"))
    return played(game, f"discard JS, take, meld JD JH JS, discard {top}")


def rival_jokers():
    """Seat 0 has drawn and holds 6S, for which a joker stands at seat 1 and at seat 2."""
    hands = [
        "6S 2C 4C 6C 8C TC QC 2H 4H 6H 8H TH QH",
        "4S 5S * 2D 4D 6D 8D TD QD 3C 5C 7C 9C",
        "7S 8S * 3D 5D 7D 9D JD KD 3H 5H 7H 9H",
    ]
    game = new_game("duizenden", 0, [f"{' '.join(hands)} AC KS KS JS JS AD AD AH"], players=3)
    played(game, "draw, discard KS, draw, discard KS, draw, discard JS, draw, discard JS")
    played(game, "draw, meld 4S 5S *6S, discard AD, draw, meld *6S 7S 8S, discard AD, draw")
    return game
