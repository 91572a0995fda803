"""The loop that scores a split of the cells, and says what chance alone would have scored."""

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.measures.baseline import Layout
from catsieve.runtime.kernels import kernel

# Under unequal weights the mean below is a little low in a cell of few effective rows, and that
# adds up over cells. This share of it, over those rows, covered the gap in simulations of noise.
THIN_CELL_BIAS = 0.3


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
    most = len(pooled)
    within = np.zeros((most, layout.classes))
    part = np.zeros((most, 4))  # weight, scaled sum of squared class weights, noise, square
    occupied = np.zeros(most, np.uint32)
    class_scale = np.zeros(layout.classes)
    for one in range(len(layout.klass)):
        class_scale[layout.klass[one]] = layout.scale[one]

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
            cell = layout.cell[state[entry]]
            first, last = np.uint64(layout.starts[cell]), np.uint64(layout.starts[cell + 1])
            cell_noise, n = 0.0, layout.total[cell]
            parts = 0
            while entry < end and state[entry] < last:
                one, code, count = state[entry], bin_of[level[entry]], weight[entry]
                if layout.concentration[cell] > 0:
                    if part[code, 0] == 0:
                        occupied[parts] = code
                        parts += 1
                    rank = one - first
                    part[code, 0] += count
                    part[code, 1] += layout.scale[one] * count * (2 * within[code, rank] + count)
                    noise = square[entry] * layout.noise[one]
                    if layout.weighted:  # a heavy row pulls the cell's shares toward itself
                        kept = 1 - 2 * square[entry] / (count * n) + layout.thinness[cell]
                        noise /= max(kept, 1e-12)
                    cell_noise += noise
                    part[code, 2] += noise
                    part[code, 3] += square[entry]
                    within[code, rank] += count
                entry += np.uint64(1)

            allowance = 1 + THIN_CELL_BIAS * layout.thinness[cell] if layout.weighted else 1.0
            explained = inverse_sizes = off_diagonal = average = crossed = 0.0
            for code in occupied[:parts]:
                size, noise = part[code, 0], part[code, 2]
                inverse, share = 1 / size, size / n
                thinness = part[code, 3] * inverse**2  # 1 over the effective rows
                explained += part[code, 1] * inverse
                inverse_sizes += inverse
                average += noise / n
                off_diagonal += (noise * inverse) ** 2 * (
                    1 - 2 * share - (1 - share) ** 2 * thinness
                )
                unshared = (1 - share) ** 2 * noise + share**2 * (cell_noise - noise)
                margins[code, 0] += size
                if parts > 1:
                    mean += noise * inverse * (1 - share) * allowance
                    thinnest = min(thinnest, 1 / thinness)
                    margins[code, 1] += unshared
                    margins[code, 2] += size * (1 - share) ** 2 * layout.lumpiness[cell]
                    crossed += unshared
                for one in range(first, last):
                    residual = within[code, one - first] - size * layout.share[one]
                    pooled[code, np.uint64(layout.klass[one])] += residual if parts > 1 else 0.0
                    within[code, one - first] = 0
                part[code, 0] = part[code, 1] = part[code, 2] = part[code, 3] = 0
            if parts < 2:
                continue
            gain += explained - n * layout.agreement[cell]
            # The bins of one cell have residuals that sum to 0, which correlates them.
            inflation += crossed * layout.concentration[cell] * parts / (parts - 1)
            if layout.weighted:
                variance += 2 * layout.concentration[cell] * (off_diagonal + average**2)
            else:
                diagonal = inverse_sizes - (2 * parts - 1) / n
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
        variance += 0.0 if layout.weighted else lumps  # a weighted mean already follows its lumps
        out[split, 4], out[split, 5], out[split, 6], out[split, 7] = gain, mean, variance, thinnest
