"""What a config names: agents, and users' own code."""

from collections.abc import Iterable, Mapping

from kaartspel.agents.factories import code_name, import_factory, trust
from kaartspel.agents.networks.actor import Actor, seeded, stored_actor
from kaartspel.agents.networks.checkpoint import Checkpoint
from kaartspel.agents.portable import PortableAgent, Source
from kaartspel.common.errors import KaartspelError
from kaartspel.train.config import Config

Given = Mapping[str, Source | PortableAgent]  # What some of a config's names stand for.


def packed(names: Iterable[str], game: str, given: Given | None) -> dict[str, PortableAgent]:
    sources = {name: (given or {}).get(name, name) for name in names}
    return {
        name: it if isinstance(it, PortableAgent) else PortableAgent.pack(it, game)
        for name, it in sources.items()
    }


def first_actor(config: Config, given: Given | None = None) -> Actor:
    if not config.start_from:
        with seeded(config.seed):
            return Actor(config.game, config.network)
    (start,) = packed([config.start_from], config.game, given).values()
    if not isinstance(start.source, Checkpoint):
        raise KaartspelError(f"start_from needs a trained agent, not {config.start_from}")
    trust(*start.trusted)
    actor, network = stored_actor(start.source), config.network
    if network.model_fields_set and network.spelled_out(config.game) != actor.blueprint:
        raise KaartspelError("start_from brings its own network; leave [network] out of the config")
    config.reward.check_charges(actor.blueprint)
    return actor


def code_in(config: Config) -> list[str]:
    """Every `module:function` that training by `config` would run."""
    rewards = filter(None, [config.reward.per_round, config.reward.per_move])
    opponents = map(code_name, config.opponents.agents)
    return [*config.network.code(), *rewards, *filter(None, opponents)]


def run_code(config: Config) -> None:
    """A config may run the code that it names, and so may the checkpoints that come of it."""
    for name in code_in(config):
        import_factory(name)
    trust(*code_in(config))
