"""The posterior of the odds model given a survey, by randomised maximum likelihood (Oliver, He and Reynolds 1996).

A row of a survey is a multinomial sample. The square roots of its shares then have about the same variance, 1 / 4n,
whatever the shares are, so the likelihood is a sum of squares.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.optimize import least_squares
from scipy.sparse import csr_array, diags_array, vstack
from scipy.special import chdtrc

from homophily.data.survey.rows import MixingRow, Survey
from homophily.inference.individual.odds import Inhabitants, OddsPrior
from homophily.inference.individual.rank_ties import modelled_ties
from homophily.inference.individual.split import InsideVolumes, Sides, SparseVolumes, Volumes, thinned
from homophily.inference.model.gaussian import balanced_normal
from homophily.inference.space.observed import Places
from homophily.measures.core.pooling import sum_out
from homophily.measures.core.sigma import quotient
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.threads import in_threads

SAMPLED_TIES, TIES_PER_ROW = 64, 6000
"""Ties between regions are sampled: at most so many for each region, and fewer if that gives every row enough."""
EGO_REGIONS = 1000
"""A row about everyone is predicted from a sample of this many regions, if there are more."""
ROUNDING_SD = 0.003
"""Of the root of any share, for its rounding and for that sample."""
REGION_SD, REGION_SD_ROWS = 0.035, 10
"""The prior guess at how far the root of one region's share is from the model's, and the rows that it is worth."""
NEWTON_STEPS = 2
"""For each draw, with the derivatives at the mode."""


@dataclass(frozen=True)
class SurveyPosterior:
    """What a survey says."""

    normals: Floats
    """[draws, size]: of `OddsPrior`."""
    region_sd: float
    misfit: float
    """The chance that the model's own data would be as far from it as the survey is."""


class SurveyLikelihood:
    """The shares that the odds model expects in each cell of a survey.

    Args:
        survey: Its regions are those of the prior's population.
        prior: The model and its population.
        population: Its places, of which those in analysis units come first.
        blocks: The observed ties of those. The ties of the other places are modelled.
        users: [regions]: those whom the observed ties are among. The ties are scaled up to the population.
        rng: For the samples of regions and of ties.
    """

    def __init__(
        self,
        survey: Survey,
        prior: OddsPrior,
        population: Places,
        blocks: Sequence[Volumes],
        users: Floats,
        rng: np.random.Generator,
    ) -> None:
        self.prior, self.rows = prior, sorted(survey.rows, key=lambda row: row.variable)
        scale, outside = diags_array(prior.users / users), prior.population.unit < 0
        observed = csr_array(scale @ _sampled_ties(blocks, len(users), rng) @ scale)
        degree = observed.sum() / prior.users[~outside].sum()
        everyone = _everyone(prior.population, observed.sum(axis=1) + degree * prior.users * outside, rng)
        if all(len(row.regions) for row in self.rows):
            everyone[:] = 0
        egos = np.unique(np.concatenate([np.flatnonzero(everyone), *(row.regions for row in self.rows)]))
        modelled = thinned(modelled_ties(population, egos[outside[egos]], rng), SAMPLED_TIES, rng)
        ties = csr_array(vstack([observed[egos[~outside[egos]]], modelled]))
        shares = csr_array(ties / np.maximum(ties.sum(axis=1), 1e-300)[:, None])
        inside = InsideVolumes.of(egos, shares[np.arange(len(egos)), egos], shares.shape[1])
        fewest = min(len(row.regions) or int(np.count_nonzero(everyone)) for row in self.rows)
        between = thinned(csr_array(shares - inside.matrix), min(-(-TIES_PER_ROW // fewest), SAMPLED_TIES), rng)
        used, own = np.union1d(egos, between.indices), np.arange(len(egos))
        self._reaches = (
            (prior.population.take(egos), InsideVolumes.of(own, inside.ends, len(egos))),
            (prior.population.take(used), SparseVolumes(np.searchsorted(used, egos), between[:, used])),
        )
        self._everyone = everyone[egos]
        self._cells = {name: _Cells.of(list(rows), egos) for name, rows in groupby(self.rows, lambda row: row.variable)}
        by_cell = [len(row.exposure) for row in self.rows]
        self.observed = np.sqrt(np.concatenate([row.exposure for row in self.rows]))
        self._sampling = np.repeat([1 / (4 * row.respondents) + ROUNDING_SD**2 for row in self.rows], by_cell)
        self._regional = np.repeat([row.region_weights @ row.region_weights for row in self.rows], by_cell)
        self._freedom = np.repeat(1 - 1 / np.array(by_cell), by_cell)

    def expected(self, normals: Floats) -> Floats:
        """[cells]: the roots of the shares."""
        model, parameters, shares = self.prior.model, self.prior.parameters(normals), {}
        by_reach = [
            [Sides(*factor) for factor in zip(model.propensities(parameters, own, reach), own.shares, strict=True)]
            for reach, (own, _) in enumerate(self._reaches)
        ]
        for names, *both in zip(model.factors, *by_reach, strict=True):
            if self._cells.keys() & set(names):
                parts = zip(both, self._reaches, strict=True)
                ends = np.add(*(sides.ends(ties, ties.ends / sides.totals(ties)) for sides, (_, ties) in parts))
                ends = np.concatenate([ends, np.tensordot(self._everyone, ends, 1)[None]])
                for name in self._cells.keys() & set(names):
                    shares[name] = self._cells[name].shares(
                        sum_out(ends, model.places.sizes(names), [names.index(name)])
                    )
        return np.sqrt(np.concatenate([shares[name] for name in self._cells]) + 1e-12)

    def sds(self, region_sd: float) -> Floats:
        """[cells]: of the errors."""
        return np.sqrt(self._sampling + region_sd**2 * self._regional)

    def region_sd(self, normals: Floats, earlier: float) -> float:
        """One step of the method of moments, in which each cell counts for as much as it says of that sd."""
        variances = self.sds(earlier) ** 2
        weights = (earlier**2 * self._regional / variances) ** 2 * self._freedom
        squares = np.square(self.expected(normals) - self.observed) / np.maximum(self._freedom, 1e-9)
        each = (squares - self._sampling) / np.maximum(self._regional, 1e-9)
        mean = (REGION_SD_ROWS * REGION_SD**2 + weights @ each) / (REGION_SD_ROWS + weights.sum())
        return float(np.sqrt(max(mean, ROUNDING_SD**2)))

    @property
    def variables(self) -> Collection[str]:
        """Those that the survey has rows of."""
        return self._cells.keys()

    @property
    def freedom(self) -> float:
        """The number of shares that are free to vary."""
        return float(self._freedom.sum())


def _sampled_ties(blocks: Sequence[Volumes], regions: int, rng: np.random.Generator) -> csr_array:
    """[regions, regions]: a few ties of each region that stand for all of its observed ones."""
    parts = []
    for rows, columns, matrix in (block.entries() for block in blocks):
        sample = thinned(matrix, SAMPLED_TIES, rng).tocoo()
        parts.append((sample.data, rows[sample.row], columns[sample.col]))
    ends, egos, alters = map(np.concatenate, zip(*parts, strict=True))
    return csr_array((ends, (egos, alters)), shape=(regions, regions))


def _everyone(population: Inhabitants, tie_ends: Floats, rng: np.random.Generator) -> Floats:
    """[regions]: weights of ego regions that stand for all. A sample is spread evenly over compositions."""
    weights = tie_ends / tie_ends.sum()
    if len(weights) > EGO_REGIONS:
        shares = np.hstack(population.shares)
        order = np.argsort(shares[:, shares.var(axis=0).argmax()])
        weights[order] = thinned(csr_array(weights[None, order]), EGO_REGIONS, rng).toarray()[0]
    return weights


@dataclass(frozen=True)
class _Cells:
    """One variable's cells, as linear maps from tie ends [ego regions and then everyone, groups, groups]."""

    part: csr_array
    """The ends in each cell of each row, for each of the row's regions."""
    whole: csr_array
    """The ends of that row's ego group in that region."""
    mean: csr_array
    """From their ratios to each cell's mean over regions."""

    @classmethod
    def of(cls, rows: Sequence[MixingRow], egos: Ints) -> _Cells:
        cells: list[Bools] = []
        places, totals, weights, cell = [], [], [], []
        for row in rows:
            regions = np.searchsorted(egos, row.regions) if len(row.regions) else np.array([len(egos)])
            for alters in row.alters:
                cell.append(np.full(len(regions), len(cells)))
                cells.append(np.outer(row.ego, alters).ravel())
                totals.append(np.repeat(row.ego, len(alters)))
                places.append(regions)
                weights.append(row.region_weights if len(row.regions) else np.ones(1))
        place, of_cell, size = np.concatenate(places), np.concatenate(cell), len(cells[0])

        def picked(masks: list[Bools]) -> csr_array:
            entry, column = np.nonzero(np.array(masks)[of_cell])
            return csr_array(
                (np.ones(len(entry)), (entry, place[entry] * size + column)), (len(place), (len(egos) + 1) * size)
            )

        return cls(
            picked(cells), picked(totals), csr_array((np.concatenate(weights), (of_cell, np.arange(len(place)))))
        )

    def shares(self, ends: Floats) -> Floats:
        """[cells]. A region where the census has nobody of a row's ego group does not count."""
        whole = self.whole @ ends.ravel()
        return quotient(self.mean @ quotient(self.part @ ends.ravel(), whole), self.mean @ (whole > 0))


def fit_survey(likelihood: SurveyLikelihood, draws: int, rng: np.random.Generator) -> SurveyPosterior:
    """Find the mode, and then for each draw the mode under a random prior mean and randomly perturbed data."""
    prior, region_sd = likelihood.prior, REGION_SD
    # Typical distances come last. At 0 their patterns would have no effect, so the search starts beside it.
    mode = np.pad(np.zeros(len(prior.model.names)), (0, len(prior.model.distance_rows)), constant_values=0.3)

    def residuals(normals: Floats, sds: Floats) -> Floats:
        return np.concatenate([(likelihood.expected(normals) - likelihood.observed) / sds, normals])

    for _ in range(3):
        sds = likelihood.sds(region_sd)
        found = least_squares(residuals, mode, args=(sds,), ftol=1e-4, max_nfev=40)
        mode, earlier, region_sd = found.x, region_sd, likelihood.region_sd(found.x, region_sd)
        if abs(region_sd / earlier - 1) < 0.1:
            break
    newton = np.linalg.pinv(found.jac)

    def draw(noise: Floats) -> Floats:
        best, least, normals = mode, np.inf, mode - newton @ noise
        for _ in range(NEWTON_STEPS + 1):
            step = newton @ (residuals(normals, sds) + noise)
            if not (length := np.square(found.jac @ step).sum()) < least:
                break
            best, least, normals = normals, length, normals - step
            if length < 0.1:
                break
        return best

    # Only the part of the noise that moves the mode matters. It is drawn with exact moments.
    basis = np.linalg.qr(found.jac)[0]
    normals = np.array(in_threads(draw, balanced_normal(np.eye(prior.size), draws, rng) @ basis.T))
    return SurveyPosterior(normals, region_sd, float(chdtrc(max(likelihood.freedom, 1), 2 * found.cost)))
