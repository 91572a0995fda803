import pytest

import catsieve as cs

TABLE = {"x": [1, 2], "y": ["a", "b"]}


@pytest.mark.parametrize("verb", ["select", "discretize", "associate", "rank", "reduct", "reducts"])
@pytest.mark.parametrize(
    ("keyword", "advice"),
    [("weigths", "Did you mean 'weights'"), ("separator", "catsieve.read"), ("borrow", "It takes")],
)
def test_an_unknown_keyword_gets_advice(verb, keyword, advice):
    with pytest.raises(cs.OptionError, match=f"{verb} has no keyword '{keyword}'.*{advice}"):
        getattr(cs, verb)(TABLE, "y", **{keyword: 1})


@pytest.mark.parametrize("keyword", ["special", "cuts"])
def test_values_without_their_column_are_shown_the_right_form(keyword):
    with pytest.raises(cs.OptionError, match=r"\{'age': \[-999\]\}"):
        cs.discretize(TABLE, "y", **{keyword: [-999]})
