"""What runs the rules of any game: one match, many matches at once, and what a seat is shown."""
