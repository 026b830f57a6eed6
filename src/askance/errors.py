"""The errors that askance raises on purpose."""


class UserError(Exception):
    """A mistake that the user can put right. The message names the cause and the next step."""


class UnreadableImage(UserError):
    """A file that cannot be shown as an image. A run names it and goes on without it."""

    def __init__(self, path: object, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.reason = reason


class StorageError(OSError):
    """Results could not be written. What was finished before is safe."""
