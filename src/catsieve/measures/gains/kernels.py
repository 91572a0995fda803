"""The loop that scores a split of the cells, and says what chance alone would have scored.

A split divides each cell into *parts*, one for each of its bins that occurs there.
"""

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.measures.gains.baseline import Layout
from catsieve.runtime.kernels import inlined, kernel

# Under unequal weights the mean below is a little low in a cell of few effective rows, and that
# adds up over cells. This share of it, over those rows, covered the gap in simulations of noise.
THIN_CELL_BIAS = 0.3

_ONE = np.uint64(1)  # unsigned indices need no check for wrapping around
# The sums kept for each part, and for each bin. Unweighted parts need only the first.
_WEIGHT, _NOISE, _SQUARE = range(3)
_LUMPINESS = 2

# The fields of a `Statistic`: the gain, its mean and variance on noise, and the thinnest part.
_Moments = tuple[float, float, float, float]


@kernel
def score_splits(
    layout: Layout,
    state: Codes,
    level: Codes,
    weight: Floats,
    square: Floats,
    spans: Ints,
    lookup: Codes,
    pooled: Floats,
    margins: Floats,
    out: Floats,
) -> None:
    """Fill `out[i]` with the cellwise and the pooled `Statistic` of split i.

    A row of `spans` gives a split's first entry, its last entry plus one, where its bins start in
    `lookup`, and its number of bins. `pooled` (bins by classes) and `margins` (the weight, noise
    and lumpiness of each bin) are left holding the last split's sums.
    """
    most = len(pooled)
    scratch = np.zeros((most, layout.classes)), np.zeros((most, 3)), np.zeros(most + 1, np.uint32)
    class_scale = np.zeros(layout.classes)
    for one in range(len(layout.klass)):
        class_scale[layout.klass[one]] = layout.scale[one]

    entries = state, level, weight, square, lookup
    for split in range(len(spans)):
        span, bins = (spans[split, 0], spans[split, 1], spans[split, 2]), spans[split, 3]
        _clear(pooled, bins)
        _clear(margins, bins)
        cellwise, inflation = _score_cells(layout, entries, span, scratch, pooled, margins)
        overall = _score_pooled(pooled, margins, bins, class_scale, inflation, layout.weighted)
        for field in range(4):
            out[split, field], out[split, 4 + field] = cellwise[field], overall[field]


@kernel
def score_vectors(
    layout: Layout,
    state: Codes,
    level: Codes,
    weight: Floats,
    sums: Floats,
    spans: Ints,
    lookup: Codes,
    most: int,
    out: Floats,
) -> None:
    """Replace the two gains of `score_splits` by those of each entry's `sums` of residuals."""
    fields = sums.shape[1]
    within, pooled = np.zeros((most, fields + 1)), np.zeros((most, fields + 1))
    for split in range(len(spans)):
        entry, end, bin_of = spans[split, 0], spans[split, 1], lookup[spans[split, 2] :]
        cellwise = overall = 0.0
        while entry < end:
            first, cell = entry, layout.cell[state[entry]]
            while entry < end and layout.cell[state[entry]] == cell:
                code = bin_of[level[entry]]
                for field in range(fields + 1):
                    term = weight[entry] if field == fields else sums[entry, field]
                    within[code, field] += term
                    pooled[code, field] += term * (layout.concentration[cell] > 0)
                entry += 1
            for one in range(first, entry):
                cellwise += _take_gain(within, bin_of[level[one]])
        for code in range(spans[split, 3]):
            overall += _take_gain(pooled, code)
        out[split, 0], out[split, 4] = cellwise, overall


@inlined
def _take_gain(sums: Floats, code: int) -> float:
    """A bin's squared sums over its weight, which is the last of them. It is left empty."""
    squares, weight = 0.0, sums[code, -1]
    for field in range(sums.shape[1] - 1):
        squares += sums[code, field] ** 2
    for field in range(sums.shape[1]):
        sums[code, field] = 0
    return float(squares / weight) if weight > 0 else 0.0


@inlined
def _clear(sums: Floats, bins: int) -> None:
    for code in range(bins):
        for field in range(sums.shape[1]):
            sums[code, field] = 0


@inlined
def _score_cells(
    layout: Layout,
    entries: tuple[Codes, Codes, Floats, Floats, Codes],
    span: tuple[int, int, int],
    scratch: tuple[Floats, Floats, Codes],
    pooled: Floats,
    margins: Floats,
) -> tuple[_Moments, float]:
    """Score each cell's parts, and add their residuals to `pooled` and their noise to `margins`.

    Also returns the noise of all parts, weighed by how far it is correlated.
    """
    state, level, weight, square, lookup = entries
    entry, end, bin_of = np.uint64(span[0]), np.uint64(span[1]), lookup[span[2] :]
    within, part, occupied = scratch  # each part's class weights, its sums, and the parts' bins
    starts, klass_of, weighted = layout.starts, layout.klass, layout.weighted
    scales, shares, noises = layout.scale, layout.share, layout.noise
    gain = mean = variance = inflation = 0.0
    thinnest = np.inf
    while entry < end:
        cell = np.uint64(layout.cell[state[entry]])
        first, last = np.uint64(starts[cell]), np.uint64(starts[cell + _ONE])
        concentration = layout.concentration[cell]
        if not concentration > 0:  # a pure cell has nothing to gain
            while entry < end and state[entry] < last:
                entry += _ONE
            continue

        # Sum the cell's entries by part.
        n, thinness = layout.total[cell], layout.thinness[cell]
        cell_noise, found = 0.0 if weighted else n * noises[first], np.uint64(0)
        while entry < end and state[entry] < last:
            one, code, count = state[entry], bin_of[level[entry]], weight[entry]
            occupied[found] = code  # it stays only if it is new, without a branch to mispredict
            found += np.uint64(part[code, _WEIGHT] == 0)
            part[code, _WEIGHT] += count
            within[code, one - first] += count
            if weighted:
                noise = _weighted_noise(count, square[entry], noises[one], n, thinness)
                cell_noise += noise
                part[code, _NOISE] += noise
                part[code, _SQUARE] += square[entry]
            entry += _ONE

        # Score each part, and leave its scratch space empty.
        parts, per_row, lumpiness = np.int64(found), 1 / n, layout.lumpiness[cell]
        allowance = 1 + THIN_CELL_BIAS * thinness if weighted else 1.0
        explained = inverse_sizes = pair_noise = all_noise = 0.0
        for at in range(found):
            code = occupied[at]
            size, squares = part[code, _WEIGHT], 0.0
            for one in range(first, last):
                count = within[code, one - first]
                within[code, one - first] = 0
                squares += scales[one] * count * count
                if parts > 1:
                    pooled[code, np.uint64(klass_of[one])] += count - size * shares[one]
            inverse, share = 1 / size, size * per_row
            noise, rows = size * noises[first], size
            if weighted:
                noise, rows = part[code, _NOISE], size**2 / part[code, _SQUARE]
                pair_noise += _pair_noise(noise * inverse, share, rows)
            part[code, _WEIGHT] = part[code, _NOISE] = part[code, _SQUARE] = 0
            margins[code, _WEIGHT] += size
            if parts > 1:
                explained += squares * inverse
                inverse_sizes += inverse
                mean += noise * inverse * (1 - share) * allowance
                thinnest = min(thinnest, rows)
                centred = _centred_noise(noise, cell_noise, share)
                margins[code, _NOISE] += centred
                margins[code, _LUMPINESS] += size * (1 - share) ** 2 * lumpiness
                all_noise += centred

        if parts > 1:
            gain += explained - n * layout.agreement[cell]
            # The parts of one cell have residuals that sum to 0, which correlates them.
            inflation += all_noise * concentration * parts / (parts - 1)
            if weighted:
                variance += 2 * concentration * (pair_noise + (cell_noise / n) ** 2)
            else:
                terms = layout.spread_term[cell], layout.kurtosis_term[cell]
                variance += _permutation_variance(n, parts, inverse_sizes, *terms)
    return (gain, mean, variance, thinnest), inflation


@inlined
def _weighted_noise(weight: float, square: float, noise: float, n: float, thinness: float) -> float:
    """An entry's noise. A heavy row pulls its cell's shares toward itself, and so shows less."""
    shown = 1 - 2 * square / (weight * n) + thinness
    return square * noise / max(shown, 1e-12)


@inlined
def _pair_noise(mean_noise: float, share: float, rows: float) -> float:
    """What the pairs of different rows in a weighted part add to the variance of the gain."""
    return mean_noise**2 * (1 - 2 * share - (1 - share) ** 2 / rows)


@inlined
def _centred_noise(noise: float, cell_noise: float, share: float) -> float:
    """The noise in a part's summed residuals, which are taken from its own cell's shares."""
    return (1 - share) ** 2 * noise + share**2 * (cell_noise - noise)


@inlined
def _permutation_variance(
    n: float, parts: np.int64, inverse_sizes: float, spread: float, kurtosis: float
) -> float:
    """The exact variance of a cell's gain when its classes are dealt to its parts at random."""
    leverage = inverse_sizes - (2 * parts - 1) / n
    unevenness = n * (n + 1) * leverage - (n - 1) * (parts**2 - 1)
    return float(spread * (parts - 1) * (n - parts) + kurtosis * unevenness)


@inlined
def _score_pooled(
    pooled: Floats, margins: Floats, bins: int, scales: Floats, inflation: float, weighted: bool
) -> _Moments:
    """Score each bin's residuals, summed over the cells."""
    gain = mean = variance = lumps = all_noise = 0.0
    thinnest = np.inf
    for code in range(bins):
        size, noise = margins[code, _WEIGHT], margins[code, _NOISE]
        if noise > 0:
            for klass in range(len(scales)):
                gain += scales[klass] * pooled[code, klass] ** 2 / size
            mean += noise / size
            variance += (noise / size) ** 2
            lumps += margins[code, _LUMPINESS] / size**2
            all_noise += noise
            thinnest = min(thinnest, size)
    variance *= 2 * inflation / all_noise if all_noise > 0 else 0.0
    variance += 0.0 if weighted else lumps  # a weighted mean already follows its lumps
    return gain, mean, variance, thinnest
