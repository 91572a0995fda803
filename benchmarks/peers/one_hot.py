"""Mutual information of all pairs, from one matrix product. The answer is the first 50 columns'."""

import numpy as np
from timing import best_of, read_table, report

codes = read_table()[:, :-1]


def information():
    (rows, width), levels = codes.shape, int(codes.max()) + 1
    one_hot = [(codes == level).astype(np.float32) for level in range(levels)]
    stacked = np.hstack(one_hot)
    shares = stacked.T @ stacked
    shares /= rows
    terms = np.log(np.maximum(shares, np.float32(1e-30)))
    terms *= shares
    joint = -terms.reshape(levels, width, levels, width).sum((0, 2))
    return joint.diagonal() + joint.diagonal()[:, None] - joint


seconds, matrix = best_of(information)
report(seconds, matrix[:50, :50].ravel().tolist())
