"""The caveats of a study: what its figures cover, and what became of its units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from homophily.data.sci.alignment import Unmatched
from homophily.report.caveats.model import failed_placebos, shrunk_draws
from homophily.report.sentences import Statement
from homophily.support.wording import counted, listing


@dataclass(frozen=True, kw_only=True)
class StudyCoverage:
    """The facts behind a study's caveats."""

    regions: int
    units: int
    users: float
    everyone_is_a_user: bool
    share_between_units: float
    sampled: bool
    """Whether the pairs between units are a sample."""
    unlinked_pairs: int
    """Of units with no SCI between them."""
    share_imputed: float
    uncovered: Mapping[str, float]
    """By area, the people who live beyond what the SCI covers."""
    unmatched: Unmatched
    stalled: Sequence[str]
    merged: Sequence[str]
    failed: Mapping[str, tuple[float, str]]
    """By unit, its share of the users and its error."""
    failed_first: Sequence[str]
    failed_placebos: int
    shrunk_draws: int
    fewer_draws: Mapping[tuple[str, ...], int]

    def sentences(self) -> list[str]:
        """What `Study.limits` returns."""
        return [*self._of_data(), *self._of_fits()]

    def _of_data(self) -> Iterator[str]:
        who = "people, all taken to be users" if self.everyone_is_a_user else "users"
        size = f"{counted(self.regions, 'region')} in {counted(self.units, 'unit')}"
        yield f"The figures cover {size}, with {self.users:,.0f} {who}. Ties to others are left out."
        if self.share_between_units:
            sample = " They are estimated from a sample of the pairs." if self.sampled else ""
            yield (
                f"{self.share_between_units:.1%} of the ties are between units. No fit sees them, so they are split "
                f"over groups with the pooled parameters.{sample}"
            )
            if self.unlinked_pairs:
                pairs = counted(self.unlinked_pairs, "pair")
                yield f"The SCI has no ties between {pairs} of units, so those are left out."
        elif self.units > 1:
            yield "The SCI has no pairs between units, so the figures describe the ties within units only."
        if self.share_imputed:
            share = self.share_imputed
            yield f"The SCI lacks some pairs within units. The model supplies their ties, {share:.2%} of all."
        if self.uncovered:
            largest_first = sorted(self.uncovered, key=self.uncovered.__getitem__, reverse=True)
            yield (
                f"The SCI does not cover {sum(self.uncovered.values()):,.0f} people, in {listing(largest_first)}. "
                "They count only as opportunities."
            )
        if self.unmatched.regions:
            yield self.unmatched.describe()
        if self.stalled:
            yield f"Raking did not converge in {counted(len(self.stalled), 'region')}: {listing(self.stalled)}."

    def _of_fits(self) -> Iterator[str]:
        if self.merged:
            yield f"Several areas are fitted as one in {listing(self.merged, 60)}."
        for name, (share, error) in self.failed.items():
            yield (
                f"The fit of {name!r} ({share:.1%} of users) failed: {error.rstrip('.')}. Its ties are counted, and "
                "split over groups with the parameters pooled from the other units."
            )
        if self.failed_first:
            units = listing(self.failed_first, 60)
            yield f"The first fit of {units} failed, so the pooled prior has nothing from there."
        if self.failed_placebos:
            yield failed_placebos(self.failed_placebos).text
        if self.shrunk_draws:
            yield shrunk_draws(self.shrunk_draws).text
        for names, count in self.fewer_draws.items():
            yield f"To bound memory, the intervals of {' x '.join(names)} rest on {count} draws."


def failed_units(names: Sequence[str]) -> Statement:
    """The units without a fit of their own."""
    text = f"The fit of {listing(names, 20)} failed, and the pooled parameters stand in for it."
    return Statement(f"The fit of {counted(len(names), 'unit')} failed.", text, grave=True)


def study_caveats(sentences: Sequence[str], failed: Sequence[str], *, all_matched: bool) -> list[Statement]:
    """The head of a study's report, from its `StudyCoverage.sentences`."""
    caveats = [Statement("Coverage.", " ".join(sentences)), *([failed_units(failed)] if failed else [])]
    return [*caveats, Statement("Unmatched regions.", "Every region matched.")] if all_matched else caveats
