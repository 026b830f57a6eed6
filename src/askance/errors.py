"""The errors that askance raises on purpose."""


class UserError(Exception):
    """A mistake that the user can put right. The message names the cause and the next step."""


class UnreadableImage(UserError):
    """A file that cannot be shown as an image. A run names it and goes on without it."""

    def __init__(self, path: object, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path, self.reason = path, reason

    def __reduce__(self) -> tuple[object, ...]:
        return UnreadableImage, (self.path, self.reason)


class ServerDown(ConnectionError):
    """A model server or a cluster stayed away for too long. What was finished before is safe."""


class StorageError(OSError):
    """Results could not be written. What was finished before is safe."""
