"""Who can play: the guests, the agents on offer, and what each is called."""
