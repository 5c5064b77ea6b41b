"""The network that scores moves, in torch and compiled, its files, and the agents that use one."""
