import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import catsieve as cs
from tests.api.measuring.tables import close

EXAMPLES = json.loads((Path(__file__).parents[2] / "worked-examples.json").read_text())["examples"]
OF_TARGET = {
    "marginal": "shares",
    "gamma": "matrix",
    "theta": "vector",
    "alpha_weights": "alphas",
    "tau": "tau",
    "omega": "omega",
    "phi": "phi",
    "lambda_": "lambda_",
    "conditional_entropy": "conditional_entropy",
}
OF_PREDICTOR = {"ep": "predictor_ep", "entropy": "predictor_entropy", "domain_size": "cells"}
OTHERS = {"rho", "mutual_information", "eta", "rho_given", "equivalences"}
CHECKS = [
    pytest.param(example, check, id=f"{example['id']}-{check['quantity']}-{at}")
    for example in EXAMPLES
    for at, check in enumerate(example["checks"])
    if check["quantity"] in {*OF_TARGET, *OF_PREDICTOR, *OTHERS}
]


def answer(data, quantity, args, target, **keywords):
    alpha = args.get("alpha", "gk")
    if not isinstance(alpha, str):
        alpha = dict(zip(sorted(set(data[target[0]])), alpha, strict=True))
    keywords["class_weights"] = alpha
    if quantity == "equivalences":
        return cs.equivalence(data, target, args["a"], args["b"], **keywords).holds
    if quantity == "rho_given":
        return cs.associate(data, target, args["b"] + args["c"], **keywords).rho_given(args["b"])
    by = args["c"] if quantity == "eta" else args.get("b", args.get("x", []))
    attribute = (OF_TARGET | OF_PREDICTOR).get(quantity, quantity)
    return getattr(cs.associate(data, target, by, **keywords), attribute)


@pytest.mark.parametrize("kind", ["weights", "counts"])
@pytest.mark.parametrize(("example", "check"), CHECKS)
def test_worked_example(example, check, kind):
    data = dict(zip(example["columns"], map(list, zip(*example["rows"], strict=True)), strict=True))
    data["any"] = [row % 2 for row in range(len(example["rows"]))]
    masses = [Fraction(weight) for weight in example["weights"]]
    scale = np.lcm.reduce([mass.denominator for mass in masses]) if kind == "counts" else 1
    keywords = {kind: [float(mass * scale) for mass in masses]}
    quantity, args = check["quantity"], check["args"]
    target = [args["a"]] if quantity == "eta" else args.get("y", args.get("d", args.get("c")))
    target = target or ["any"]
    if all(len(set(data[name])) == 1 for name in target):
        with pytest.raises(cs.DataError, match="constant"):
            answer(data, quantity, args, target, **keywords)
    elif quantity == "equivalences":
        assert answer(data, quantity, args, target, **keywords) == check["value"]
    else:
        close(answer(data, quantity, args, target, **keywords), check["value"])
