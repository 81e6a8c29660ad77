"""The limit on the memory that one job's states take."""

from typing import Protocol

from cyclone_py.budget import OutOfMemory


class Cache(Protocol):
    """States that are kept for later searches, which can do without them."""

    @property
    def bytes(self) -> int: ...

    def clear(self) -> None: ...


class Memory:
    def __init__(self, megabytes: float) -> None:
        self.megabytes, self.limit = megabytes, int(megabytes * 1_000_000)
        self.caches: list[Cache] = []

    def require(self, size: int, user: object) -> None:
        """Make room for the user to hold so many bytes in all. Raises OutOfMemory."""
        if size > self.limit:
            raise OutOfMemory(f"the states do not fit in the memory limit of {self.megabytes:,.0f} MB")
        others = [each for each in self.caches if each is not user]
        while size + sum(each.bytes for each in others) > self.limit:
            others.pop(0).clear()
