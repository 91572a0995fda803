"""The Spark dialect on a local Spark. It needs PySpark, Java and CATSIEVE_SPARK=1."""

import os
from pathlib import Path

import numpy as np
import pytest

import catsieve as cs
from catsieve.binning.rules import Cuts
from tests.model.sql.test_bins import binning_of

pytestmark = pytest.mark.skipif(
    not os.environ.get("CATSIEVE_SPARK"), reason="opt in with CATSIEVE_SPARK=1"
)
EXAMPLE = Path(__file__).parents[3] / "examples" / "customers.csv"


@pytest.fixture(scope="module")
def spark():
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    with builder.config("spark.driver.host", "127.0.0.1").getOrCreate() as session:
        yield session


def test_predictions_are_pythons(spark):
    profile = cs.select(EXAMPLE, "outcome")
    spark.read.csv(str(EXAMPLE), header=True, inferSchema=True).createOrReplaceTempView("data")
    found = {
        row.customer_id: row for row in spark.sql(profile.to_sql("data", dialect="spark")).collect()
    }
    rows = [found[key] for key in cs.read(EXAMPLE)["customer_id"]]
    assert [row.prediction for row in rows] == profile.predict(EXAMPLE).tolist()
    shares = [[row[f"p_{label}"] for label in profile.classes] for row in rows]
    assert np.allclose(shares, profile.predict_proba(EXAMPLE), rtol=0, atol=1e-12)


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_text_among_numbers_is_an_error(spark, ansi):
    def bins(*cells):
        rows = ", ".join(f"('{cell}')" for cell in cells)
        spark.sql(f"SELECT * FROM VALUES {rows} AS t(x)").createOrReplaceTempView("data")
        query = binning_of(x=Cuts((1.0,))).to_sql("data", dialect="spark")
        return [row.x_bin for row in spark.sql(query).collect()]

    spark.conf.set("spark.sql.ansi.enabled", ansi)
    assert bins("-.5", " 1E3", "NA") == ["(-inf, 1]", "(1, inf)", "(missing)"]
    for text in ("twelve", "12d"):
        with pytest.raises(Exception, match=f"Not a number: {text}"):
            bins(text)
