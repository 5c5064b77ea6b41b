"""The adapter for users of Stable-Baselines3: our PPO as a model, with callbacks."""
