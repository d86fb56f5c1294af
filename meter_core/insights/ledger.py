"""Items, filed under their sources."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ..model.rows import Rows, RowsBuilder
from .carrying import Item
from .findings import Waste
from .sources import SourceKey, source_of


class Filed(Struct, frozen=True):
    """One source's items in a ledger."""

    carried_tokens: int
    usd: float
    indexes: Rows[int]
    among: Rows[Item]

    def __iter__(self) -> Iterator[Item]:
        return map(self.among.__getitem__, self.indexes)


class _Account:
    def __init__(self) -> None:
        self.indexes = RowsBuilder[int]()
        self.carried = 0
        self.usd = 0.0


class Ledger:
    """All items are in one list, which can be packed however many sources there are."""

    def __init__(self) -> None:
        self.items = RowsBuilder[Item]()
        self.waste = Waste()
        self._accounts: dict[SourceKey, _Account] = defaultdict(_Account)

    def add(self, items: Sequence[Item]) -> None:
        self.waste.add(items)
        carried = [item for item in items if item.requests]
        for index, item in enumerate(carried, self.items.count):
            account = self._accounts[source_of(item.part)]
            account.indexes.append(index)
            account.carried += item.carried_tokens
            account.usd += item.usd
        self.items.extend(carried)

    def sources(self) -> Iterator[tuple[SourceKey, Filed]]:
        items = self.items.view()
        for key, account in self._accounts.items():
            yield key, Filed(account.carried, account.usd, account.indexes.view(), items)
