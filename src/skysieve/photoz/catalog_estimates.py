"""A model applied to a whole catalogue: each row's estimate and support, and their sums."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from skysieve.arrays import Floats
from skysieve.catalog.galaxies import Galaxies
from skysieve.config.photoz import GalaxyCuts
from skysieve.photoz.estimates import REDSHIFT_EDGES, Estimates, Flag
from skysieve.photoz.evaluation import HeldOut
from skysieve.photoz.forecast import expected_metrics, forecasts_of
from skysieve.photoz.measurements import complete_rows
from skysieve.photoz.metrics import Outcomes, effective_count
from skysieve.photoz.output.redshifts import in_chunks
from skysieve.photoz.points import distribution_mean
from skysieve.photoz.reservoir import Reservoir
from skysieve.photoz.sample import not_galaxies, spectral_cuts
from skysieve.photoz.support import SAMPLE_ROWS, FullSupport, Support, measure_support, own_weights
from skysieve.photoz.tomography import (
    FEWEST_SPECTRA,
    BinCounts,
    RedshiftDistributions,
    bin_edges,
    measure_distributions,
    unmeasured_distributions,
)
from skysieve.photoz.trained import RedshiftModel

_MOST_SCORED, _MOST_FORECASTS = 1_000_000, 50_000
# If this share of a training catalogue has spectra, the rest cannot be told from them usefully.
_NEARLY_ALL = 0.95
_MAGNITUDE_BINS = 40


class CatalogEstimates:
    """Iterate it once for the rows, and then ask for `summary` and `distributions`.

    `catalog` is read twice: first for a sample to compare with the training set. With `held_out`
    it is the training catalogue, and those estimates stand in for the model's.
    """

    def __init__(
        self,
        model: RedshiftModel,
        catalog: Iterable[Galaxies],
        held_out: HeldOut | None = None,
        *,
        bins: int | Sequence[float] | None = None,
        cuts: GalaxyCuts | None = None,
        seed: int = 0,
        threads: int = 1,
    ) -> None:
        self._model, self._catalog, self._held_out = model, catalog, held_out
        self._cuts, self._seed, self._threads = cuts or GalaxyCuts(), seed, threads
        self._counts: Counter[str] = Counter()
        self._histograms = np.zeros((3, len(REDSHIFT_EDGES) - 1), int)
        self._scored = Reservoir(_MOST_SCORED, seed)
        self._forecasts = Reservoir(_MOST_FORECASTS, seed)
        self._support: Support | None = None
        self._magnitudes: dict[str, Any] | None = None
        edges: list[float] = []
        if (reference := model.reference) is not None:
            sample = self._sample()
            if held_out is not None and reference.was_trained_on(sample).mean() >= _NEARLY_ALL:
                self._support = FullSupport(own_weights(reference))
            else:
                self._support = measure_support(model.inputs, reference, sample, seed, threads)
            alike = reference.unflagged & (reference.tested | (held_out is not None))
            self._weights = self._support.weights * alike
            self._magnitudes = self._compare_magnitudes(sample, reference.values)
            edges = bin_edges(bins, reference.outcomes.z_phot, self._weights)
        self._bins = BinCounts(edges)

    def _sample(self) -> Floats:
        reservoir = Reservoir(SAMPLE_ROWS, self._seed)
        for batch in self._catalog:
            rows, draws = reservoir.chances(len(batch))
            values = self._model.inputs.read(some := batch[rows])
            usable = complete_rows(values) & ~not_galaxies(some)
            reservoir.add(values[usable], draws[usable])
        return reservoir.rows()

    def _compare_magnitudes(self, sample: Floats, training: Floats) -> dict[str, Any] | None:
        if not len(sample) or self._support is None:
            return None
        ours, theirs = map(self._model.inputs.magnitude, (training, sample))
        low, high = np.quantile(np.concatenate([ours, theirs]), [0.002, 0.998])
        edges = np.linspace(low, high, _MAGNITUDE_BINS + 1)
        supported = ~self._support(sample)[1]
        weights = self._support.weights / max(self._support.weights.sum(), 1e-30)
        return {
            "edges": edges,
            "training": np.histogram(ours, edges)[0] / len(ours),
            "catalog": np.histogram(theirs, edges)[0] / len(theirs),
            "supported": np.histogram(theirs[supported], edges)[0] / len(theirs),
            "reweighted": np.histogram(ours, edges, weights=weights)[0] * supported.mean(),
        }

    def _estimate(self, chunk: Galaxies, rows: slice) -> tuple[Estimates, int]:
        """Return the chunk's estimates, and how many of them the model was trained on."""
        model, held_out = self._model, self._held_out
        estimates = model.estimate(chunk) if held_out is None else held_out.estimates[rows]
        if self._support is None or model.reference is None:
            return estimates, 0
        values = model.inputs.read(chunk)
        judged = complete_rows(values) & ~not_galaxies(chunk)
        support, low = np.full(len(chunk), np.nan, np.float32), np.zeros(len(chunk), bool)
        support[judged], low[judged] = self._support(values[judged])
        flag = estimates.flag | np.int16(Flag.UNSUPPORTED) * low
        seen = 0 if held_out else int(model.reference.was_trained_on(values[judged]).sum())
        return replace(estimates, support=support, flag=flag), seen

    def __iter__(self) -> Iterator[tuple[pa.Array, Estimates]]:
        for chunk, (estimates, seen) in in_chunks(self._estimate, self._catalog, self._threads):
            self._counts.update(rows=len(chunk), trained_on=seen)
            self._count(estimates)
            if self._held_out is None and chunk.redshift is not None:
                self._score(chunk, estimates, chunk.redshift)
            yield chunk.id, estimates

    def _count(self, estimates: Estimates) -> None:
        self._counts.update(
            {bit.name or "": np.count_nonzero(estimates.flag & bit) for bit in Flag}
        )
        types = (estimates.early, estimates.late, np.isnan(estimates.p_early))
        for histogram, rows in zip(self._histograms, types, strict=True):
            histogram += np.histogram(estimates.z_phot[rows], REDSHIFT_EDGES)[0]
        clean = np.flatnonzero(estimates.flag == 0)
        self._bins.add(estimates.z_phot[clean], distribution_mean(estimates.quantiles)[clean])
        picks, draws = self._forecasts.chances(len(clean))
        some = estimates[clean[picks]]
        self._forecasts.add(forecasts_of(some.z_phot, some.quantiles), draws)

    def _score(self, chunk: Galaxies, estimates: Estimates, z_spec: Floats) -> None:
        good = np.all([*spectral_cuts(chunk, self._cuts).values(), estimates.z_phot >= 0], axis=0)
        picks, draws = self._scored.chances(int(good.sum()))
        rows = np.flatnonzero(good)[picks]
        outcomes = Outcomes.of(estimates.z_phot[rows], estimates.quantiles[rows], z_spec[rows])
        self._scored.add(np.column_stack([*vars(outcomes).values(), estimates.flag[rows]]), draws)
        self._counts["scored"] += len(rows)

    def _expected(self) -> dict[str, Any] | None:
        reference = self._model.reference
        if reference is None or not self._bins.rows[0]:
            return None
        if effective_count(self._weights) < FEWEST_SPECTRA:
            return None
        training = reference.outcomes, self._weights, reference.forecasts
        return expected_metrics(*training, self._forecasts.rows())

    def _measured(self) -> dict[str, Any]:
        found: dict[str, Any] = {"measured": None, "measured_all": None}
        if self._counts["scored"]:
            *columns, flags = self._scored.rows().T
            found["measured_all"] = (outcomes := Outcomes(*columns)).metrics()
            if (flags == 0).any():
                found["measured"] = outcomes[flags == 0].metrics()
        return found

    def summary(self) -> dict[str, Any]:
        """Return the contents of redshifts.json."""
        return {
            "of": "predict" if self._held_out is None else "training",
            "rows": self._counts["rows"],
            "unflagged": self._bins.rows[0],
            "flags": {bit.name: self._counts[bit.name or ""] for bit in Flag},
            "has_support": self._support is not None,
            "expected": self._expected(),
            **self._measured(),
            "nz": self.distributions.samples,
            "trained_on": self._counts["trained_on"],
            "magnitudes": self._magnitudes,
            "z_phot_counts": dict(zip(("early", "late", "untyped"), self._histograms, strict=True)),
        }

    @cached_property
    def distributions(self) -> RedshiftDistributions:
        """n(z) of the unflagged rows."""
        if (reference := self._model.reference) is None:
            return unmeasured_distributions()
        return measure_distributions(reference, self._weights, self._bins, self._seed)
