"""Looking ahead: playing moves out in worlds that a seat cannot tell from the true game."""
