"""Plain versions of both games, written from the rules and sharing no code with the product."""
