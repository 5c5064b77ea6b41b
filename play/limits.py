"""How much a shared table takes. All lie well above what a family or a class needs."""

GUESTS = 200
NAME = 24  # Characters as a reader counts them, so an emoji is one.
WAITING_TABLES = 100  # With a seat still open.
WAITING_TABLES_EACH = 3
UNFINISHED_EACH = 100
MATCHES_EACH = 2000
SCREENS_EACH = 8  # Live connections.
MESSAGE = 8192  # Bytes in a request.
REQUESTS_A_SECOND = 40  # For each guest, after a burst of five seconds' worth.
REVIEWED_MOVES = 20_000

# Seconds after which the others may hand a seat to an agent.
GONE = 10  # Without a connection, so that a reload does not count.
IDLE = 120  # With one, while the table waits.

ABANDONED = 600  # Seconds of silence after which someone loses a seat at a table before the deal.
ANSWER = 15  # Seconds that the page waits for an answer before it lets the player try again.
