"""For each result of `homophily network`, the number by which many networks are compared."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from homophily.report.pages.comparison import comparison_picture, summary
from homophily.report.pages.page import Picture
from homophily.report.rows import by_columns, series
from homophily.report.sentences import Statement, capped, quote_number, quote_ratio

_MOST_SENTENCES = 3


@dataclass(frozen=True)
class Headline:
    """A row for each network, variable and combination of `keys`, with the number under `value`."""

    rows: pd.DataFrame
    value: str
    axis: str
    title: str
    """What a sentence calls the number. `{kind}` and the like stand for a row's own cells."""
    keys: tuple[str, ...] = ("kind",)
    write: Callable[[float], str] = quote_number

    def findings(self) -> list[Statement]:
        """For each variable, how the networks differ."""
        keys = [key for key in self.keys if key in self.rows]
        names = ["variable", *["divergence"] * ("divergence" in self.rows and self.rows["divergence"].nunique() > 1)]
        findings = []
        for name, rows in series(self.rows, names):
            parts = [(self._subject(own), own) for _, own in series(rows, keys)][:_MOST_SENTENCES]
            findings.append(summary(name, parts, self.value, self.write))
        return capped(findings)

    def picture(self) -> Picture | None:
        """The networks side by side."""
        return comparison_picture(self.rows, self.value, self.axis, ["variable", "divergence", *self.keys])

    def _subject(self, rows: pd.DataFrame) -> str:
        subject = self.title.format_map(rows.iloc[0])
        return subject[0].upper() + subject[1:]


def headline_of(show: str, frame: pd.DataFrame) -> Headline | None:
    """None for the results that have no one number for a network."""
    return _HEADLINES[show](frame) if show in _HEADLINES else None


def _whole(frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows that leave these columns empty, such as those of all groups together; without any, all rows."""
    empty = (frame.reindex(columns=list(columns)).astype(object).fillna("") == "").all(axis=1)
    return frame[empty] if empty.any() else frame


def _indices(frame: pd.DataFrame) -> Headline:
    """One index, as their scales differ: assortativity if it is there."""
    frame = _whole(frame, "group", "other")
    name = "assortativity" if (frame["index"] == "assortativity").any() else frame["index"].iloc[0]
    frame = frame[frame["index"].isin([name, f"numeric_{name}"])]
    kind = "" if (frame["kind"] == "total").all() else "{kind} "
    of = "".join(f" {word} {{{key}}}" for word, key in (("of", "group"), ("to", "other")) if _filled(frame, key))
    return Headline(
        frame, "value", name.replace("_", " ").capitalize(), f"{kind}{{index}}{of}", ("kind", "group", "other")
    )


def _filled(frame: pd.DataFrame, column: str) -> bool:
    return column in frame and bool((frame[column].fillna("") != "").any())


def _mixing(frame: pd.DataFrame) -> Headline:
    own = frame["share"].where(frame["ego"] == frame["alter"], 0).where(frame["share"].notna())
    keys = [frame[key] for key in (*by_columns(frame), "variable", "kind")]
    shares = own.groupby(keys, sort=False).sum(min_count=1).reset_index()
    return Headline(
        shares, "share", "Share of ties within groups", "the {kind} share of ties within groups", write="{:.0%}".format
    )


def _decomposition(frame: pd.DataFrame) -> Headline:
    rows = frame[(frame["component"] == "between") & (frame["part"] == "")]
    rows = rows.drop(columns=["low", "high", "chance", "p_value"], errors="ignore")  # Those are not of the share.
    title = "the share of {kind} segregation between values of {level}"
    return Headline(rows, "share", "Share of segregation between parts", title, ("kind", "level"), "{:z.0%}".format)


def _preference(frame: pd.DataFrame) -> Headline:
    return Headline(_whole(frame, "group"), "ratio", "Factor on the rate of ties", "the ratio", ("group",), quote_ratio)


_HEADLINES: dict[str, Callable[[pd.DataFrame], Headline]] = {
    "segregation": lambda frame: Headline(frame, "segregation", "Segregation", "{kind} segregation"),
    "indices": _indices,
    "mixing": _mixing,
    "decomposition": _decomposition,
    "difference": lambda frame: Headline(
        frame[frame["measure"] == "segregation"],
        "difference",
        "Difference in segregation",
        "the difference in {kind} segregation",
    ),
    "modularity": lambda frame: Headline(frame, "modularity", "Modularity", "modularity ({component})", ("component",)),
    "preference": _preference,
}
