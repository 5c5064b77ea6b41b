"""The games as Gymnasium and PettingZoo environments, and the core that `envs.sb3` shares."""
