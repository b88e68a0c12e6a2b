"""Small pieces of the messages about input."""

from collections.abc import Iterable
from typing import SupportsInt


def listing(values: Iterable[object], limit: int = 5) -> str:
    """Quoted values, cut short: `'a', 'b' and 3 more`."""
    values = list(values)
    shown = ", ".join(repr(str(value)[:60]) for value in values[:limit])
    return shown + (f" and {len(values) - limit:,} more" if len(values) > limit else "")


def counted(number: SupportsInt, noun: str) -> str:
    """`1 region`, `2,000 regions`."""
    return f"{int(number):,} {noun}{'' if int(number) == 1 else 's'}"
