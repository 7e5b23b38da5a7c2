"""Joining rows into clusters, but for those that must stay apart."""

from collections.abc import Hashable


class Clusters:
    """Disjoint sets of row numbers, each named by its smallest."""

    def __init__(self, first: list[int]) -> None:
        """Start with each row joined to its `first`, which is not after it."""
        self._parent = first
        self._sides: dict[int, dict[Hashable, int]] = {}

    def take_side(self, row: int, matter: Hashable, side: int) -> None:
        """Rows on different sides of one matter are never joined, directly or through others."""
        self._sides.setdefault(self.find(row), {})[matter] = side

    def keep_apart(self, a: int, b: int) -> None:
        """Never join two rows. It does not part them if they are joined already."""
        for row in (a, b):
            self.take_side(row, (a, b), row)

    def find(self, row: int) -> int:
        parent = self._parent
        while parent[row] != row:
            parent[row] = row = parent[parent[row]]
        return row

    def join(self, a: int, b: int) -> bool:
        """Join two rows' clusters if they may be, and say whether they are now one."""
        first, second = sorted((self.find(a), self.find(b)))
        if first == second:
            return True
        few, many = sorted((self._sides.get(first, {}), self._sides.get(second, {})), key=len)
        if any(many.get(matter, side) != side for matter, side in few.items()):
            return False
        self._parent[second] = first
        if many:
            many.update(few)
            self._sides[first] = many
            self._sides.pop(second, None)
        return True

    def names(self) -> list[int]:
        return [self.find(row) for row in range(len(self._parent))]
