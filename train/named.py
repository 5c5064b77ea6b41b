"""What a config names: agents, and users' own code."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

from kaartspel.agents.blueprint import Blueprint
from kaartspel.agents.factories import LOCAL, code_name, import_factory, trust, trusted
from kaartspel.agents.networks.actor import Actor, stored_actor
from kaartspel.agents.networks.checkpoint import Checkpoint
from kaartspel.agents.networks.layers import seeded
from kaartspel.agents.portable import PortableAgent, Source
from kaartspel.common.errors import KaartspelError
from kaartspel.train.config import OUR_PPO, Config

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
    actor = stored_actor(start.source)
    check_network(config, actor.blueprint, "start_from")
    return actor


def check_network(config: Config, stored: Blueprint, source: str) -> None:
    """Refuse a `config` that asks for another network than the one that `source` has stored."""
    asked, stored = config.network, stored.spelled_out(config.game)
    if asked.model_fields_set and asked.spelled_out(config.game) != stored:
        raise KaartspelError(f"{source} brings its own network; leave [network] out of the config")
    config.reward.check_charges(stored)


def code_in(config: Config) -> list[str]:
    """Every `module:function` that training by `config` would run."""
    ppo, reward, opponents = config.ppo, config.reward, map(code_name, config.opponents.agents)
    names = [ppo.own_loss, ppo.critic_factory, reward.per_round, reward.per_move, *opponents]
    return [
        *config.network.code(),
        *(it for it in [config.algorithm, *names] if it and it != OUR_PPO),
    ]


def local_code(config: Config) -> dict[str, Any]:
    """By name, the code that a run may need and that another process could not import."""
    names = [*code_in(config), *trusted(), *filter(code_name, config.evaluation.against)]
    found = {}
    for name in (it for it in names if it.partition(":")[0] in (LOCAL, "__main__")):
        with contextlib.suppress(KaartspelError):  # What is trusted need not exist.
            found[name] = import_factory(name)
    return found


def run_code(config: Config) -> None:
    """A config may run the code that it names, and so may the checkpoints that come of it."""
    for name in code_in(config):
        import_factory(name)
    trust(*code_in(config))
