"""The loop that scores a split of the cells, and says what chance alone would have scored."""

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.measures.baseline import Layout
from catsieve.runtime.kernels import kernel

# Under unequal weights the mean below is a little low in a cell of few effective rows, and that
# adds up over cells. This share of it, over those rows, covered the gap in simulations of noise.
THIN_CELL_BIAS = 0.3

_ONE = np.uint64(1)  # unsigned indices need no check for wrapping around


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
    and lumpiness of each bin) are left holding the last split's sums. Pure cells are skipped.
    """
    most, weighted = len(pooled), layout.weighted
    cell_of, starts, klass_of = layout.cell, layout.starts, layout.klass
    scales, shares, noises = layout.scale, layout.share, layout.noise
    within = np.zeros((most, layout.classes))
    part = np.zeros((most, 3))  # weight and, if rows are weighted, noise and square
    occupied = np.zeros(most + 1, np.uint32)
    class_scale = np.zeros(layout.classes)
    for one in range(len(klass_of)):
        class_scale[klass_of[one]] = scales[one]

    for split in range(len(spans)):
        entry, end, bins = np.uint64(spans[split, 0]), np.uint64(spans[split, 1]), spans[split, 3]
        bin_of = lookup[spans[split, 2] :]
        for code in range(bins):
            margins[code, 0] = margins[code, 1] = margins[code, 2] = 0
            for klass in range(layout.classes):
                pooled[code, klass] = 0
        gain = mean = variance = inflation = 0.0
        thinnest = np.inf

        while entry < end:
            cell = np.uint64(cell_of[state[entry]])
            first, last = np.uint64(starts[cell]), np.uint64(starts[cell + _ONE])
            if not layout.concentration[cell] > 0:
                while entry < end and state[entry] < last:
                    entry += _ONE
                continue
            n, cell_thinness = layout.total[cell], layout.thinness[cell]
            cell_noise, found = 0.0 if weighted else n * noises[first], np.uint64(0)
            while entry < end and state[entry] < last:
                one, code, count = state[entry], bin_of[level[entry]], weight[entry]
                occupied[found] = code  # kept only if it is new, without a branch to mispredict
                found += np.uint64(part[code, 0] == 0)
                part[code, 0] += count
                within[code, one - first] += count
                if weighted:  # a heavy row pulls the cell's shares toward itself
                    kept = 1 - 2 * square[entry] / (count * n) + cell_thinness
                    noise = square[entry] * noises[one] / max(kept, 1e-12)
                    cell_noise += noise
                    part[code, 1] += noise
                    part[code, 2] += square[entry]
                entry += _ONE

            parts, per_row, lumpiness = np.int64(found), 1 / n, layout.lumpiness[cell]
            allowance = 1 + THIN_CELL_BIAS * cell_thinness if weighted else 1.0
            explained = inverse_sizes = off_diagonal = crossed = 0.0
            for at in range(found):
                code = occupied[at]
                size, squares = part[code, 0], 0.0
                for one in range(first, last):
                    count = within[code, one - first]
                    within[code, one - first] = 0
                    squares += scales[one] * count * count
                    if parts > 1:
                        pooled[code, np.uint64(klass_of[one])] += count - size * shares[one]
                inverse, share = 1 / size, size * per_row
                noise, rows = size * noises[first], size
                if weighted:
                    noise, rows = part[code, 1], size**2 / part[code, 2]
                    off_diagonal += (noise * inverse) ** 2 * (
                        1 - 2 * share - (1 - share) ** 2 / rows
                    )
                part[code, 0] = part[code, 1] = part[code, 2] = 0
                margins[code, 0] += size
                if parts > 1:
                    explained += squares * inverse
                    inverse_sizes += inverse
                    unshared = (1 - share) ** 2 * noise + share**2 * (cell_noise - noise)
                    mean += noise * inverse * (1 - share) * allowance
                    thinnest = min(thinnest, rows)
                    margins[code, 1] += unshared
                    margins[code, 2] += size * (1 - share) ** 2 * lumpiness
                    crossed += unshared
            if parts < 2:
                continue
            gain += explained - n * layout.agreement[cell]
            # The bins of one cell have residuals that sum to 0, which correlates them.
            inflation += crossed * layout.concentration[cell] * parts / (parts - 1)
            if weighted:
                variance += 2 * layout.concentration[cell] * (off_diagonal + (cell_noise / n) ** 2)
            else:
                diagonal = inverse_sizes - (2 * parts - 1) * per_row
                variance += layout.spread_term[cell] * (parts - 1) * (n - parts)
                variance += layout.kurtosis_term[cell] * (
                    n * (n + 1) * diagonal - (n - 1) * (parts**2 - 1)
                )
        out[split, 0], out[split, 1], out[split, 2], out[split, 3] = gain, mean, variance, thinnest

        gain = mean = variance = lumps = all_noise = 0.0
        thinnest = np.inf
        for code in range(bins):
            size, noise = margins[code, 0], margins[code, 1]
            if noise > 0:
                for klass in range(layout.classes):
                    gain += class_scale[klass] * pooled[code, klass] ** 2 / size
                mean += noise / size
                variance += (noise / size) ** 2
                lumps += margins[code, 2] / size**2
                all_noise += noise
                thinnest = min(thinnest, size)
        variance *= 2 * inflation / all_noise if all_noise > 0 else 0.0
        variance += 0.0 if weighted else lumps  # a weighted mean already follows its lumps
        out[split, 4], out[split, 5], out[split, 6], out[split, 7] = gain, mean, variance, thinnest
