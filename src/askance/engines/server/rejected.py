"""A request that a server turns down. Apart from the client, which takes 0.6 s to import."""

from askance.engines.base import Refused

ATTEMPTS = 5
"""For a request that draws an internal error or no reply, which may be its own fault."""
NOT_NUMBERS = "the server sends log-probabilities that are not numbers (NaN, null or infinite)"


class Rejected(Refused):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"the server answered {status or 'nothing'}: {message}")
        self.status = status
        self.message = message


class BrokenOff(Refused):
    """A reply that the server gave up on."""


class Unsound(Refused):
    """Replies that no working model gives. Nothing that rests on them may be kept."""
