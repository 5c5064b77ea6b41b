"""The commands play and matches."""

import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.output import console, errors, say, table

if TYPE_CHECKING:
    from kaartspel.play.lobby import Lobby
    from kaartspel.play.server.address import Candidate, Site


def play(
    game: Annotated[
        str | None, typer.Argument(help="duizenden or eenendertigen; or choose on the page.")
    ] = None,
    opponents: Annotated[
        list[str] | None,
        typer.Option("--opponent", metavar="AGENT", help="Repeatable; champion if left out."),
    ] = None,
    players: options.Players = None,
    rules: options.Rules = None,
    terminal: Annotated[
        bool, typer.Option("--terminal", help="Play here, not in a browser.")
    ] = False,
    review: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Step through a record file, or a saved match."),
    ] = None,
    share: Annotated[
        bool, typer.Option("--share", help="Invite phones and friends on the local network.")
    ] = False,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="With --share, the address to listen on.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="With --share, the address of a proxy in front."),
    ] = None,
    blind: Annotated[
        bool, typer.Option("--blind", help="With --share, guests get an unnamed opponent by lot.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Without --url, another is used if it is busy.")
    ] = 8031,
    browser: Annotated[bool, typer.Option(help="Open the table in the default browser.")] = True,
) -> None:
    """Sit down at the table, against the agents or with other people.

    Example: kaartspel play eenendertigen --players 4 --rule swap_all=true
    """
    settings = options.pairs(rules)
    if terminal and (game is None or review):
        raise typer.BadParameter(
            "--terminal needs a game; read records there with kaartspel replay"
        )
    if share and terminal:
        raise typer.BadParameter("a shared table is played in the browser; leave out --terminal")
    if (host is not None or url is not None or blind) and not share:
        raise typer.BadParameter("--host, --url and --blind need --share")
    if players is not None and settings.setdefault("players", players) != players:
        raise typer.BadParameter(f"players is given twice, as {players} and {settings['players']}")
    from kaartspel.play.lobby import Lobby

    lobby = Lobby(game, opponents or [], settings, blind)
    if terminal:
        from kaartspel.play.terminal import sit_down

        return sit_down(lobby)
    _serve(lobby, review, share, host, url, port, browser)


def _serve(
    lobby: "Lobby",
    review: Path | None,
    share: bool,
    host: str | None,
    url: str | None,
    port: int,
    browser: bool,
) -> None:
    from kaartspel.play.past.exports import as_record_file
    from kaartspel.play.past.reviews import Reviews
    from kaartspel.play.server import address
    from kaartspel.play.server.app import serve
    from kaartspel.play.server.claim import claiming_the_folder

    lobby.setup.check_has_page()
    host, others = address.home_address() if share and not host else (host or address.LOOPBACK, [])
    with (
        as_record_file(review and review.expanduser()) as records,
        claiming_the_folder() as note_address,
        address.listen(host, port, may_move=url is None) as listener,
    ):
        reviews, site = Reviews(lobby, records), address.site(host, listener, share, url)
        page = f"{site.origins[0]}/"
        note_address(page)
        if share:
            page = _share(lobby, site, others)
        else:
            say(f"The table is open at {page}  (Ctrl-C closes it)")
        if browser:
            # In a thread, because a browser that runs in the terminal would block the server.
            threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()
        serve(lobby, reviews, site, listener)


def _share(lobby: "Lobby", site: "Site", others: list["Candidate"]) -> str:
    """Print how everyone gets in, and give the host's own link."""
    from kaartspel.play.server.people import own_link
    from kaartspel.play.storage.saved import HOST

    lobby.guests.keep()
    _invite(lobby, site, "Invite people on this network with")
    lobby.guests.on_new_invitation = lambda: _invite(lobby, site, "The invitation is now")
    if others:
        say("If phones cannot open that, start again on another address of this computer:")
        say(*(f"  --host {it.address:15}  ({it.adapter})" for it in others))
    page = own_link(lobby.guests, site, HOST)
    say(f"Keep this link to yourself; it makes you the host: {page}", "Ctrl-C closes the table.")
    return page


def _invite(lobby: "Lobby", site: "Site", lead: str) -> None:
    import segno

    from kaartspel.play.server.people import invitation

    link = invitation(lobby.guests, site)
    say(f"{lead} {link}")
    # Half blocks need Unicode; without it the code is drawn in colours, at twice the size.
    segno.make_qr(link).terminal(compact=console.encoding.startswith("utf"), border=2)


def matches(
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the matches as game records.")
    ] = None,
) -> None:
    """How each agent has done against the people at your table.

    Example: kaartspel matches --record people.jsonl
    """
    from kaartspel.arena.reports import printable
    from kaartspel.common.outputs import record_file
    from kaartspel.play.past.exports import exported
    from kaartspel.play.past.results import against_people, results
    from kaartspel.play.storage.store import Store

    store = Store()
    played = against_people(store)
    counted = [saved for saved in played if not saved.counts_apart]
    for problem in store.problems():
        errors.print(printable(problem), soft_wrap=True)
    if record:
        with record_file(record) as file:
            for saved in counted:
                file.write(exported(saved).line())
    rows = []
    for result in results(counted):
        (game, rules, players, agent, blind), rate = result.conditions, result.win_rate
        rows.append(
            [
                agent + " (blind)" * blind,
                ", ".join(filter(None, [game, f"{players} players", rules])),
                f"{rate.value:.1%}" if rate else "",
                f"{rate.low:.1%} to {rate.high:.1%}" if rate else "",
                f"{1 / players:.1%}",
                *(f"{it:,}" for it in (result.matches, result.people, result.unfinished)),
            ]
        )
    if rows:
        columns = "win rate", "95% interval", "par", "matches", "people", "unfinished"
        table(("agent", "table", *columns), rows)
        say("A win rate is for one seat, and is the mean over people, not over matches.")
    else:
        say("No match against an agent counts yet; kaartspel play --share invites people.")
    if apart := len(played) - len(counted):
        say(f"Left out, for a hint, known deals or a seat that was handed over: {apart:,}.")
    if record and counted:
        say(f"Wrote {len(counted):,} matches to {record}.")
