import duckdb
import numpy as np
import pytest

from unseen import Stream
from unseen.reading.counting import large as order
from unseen.simulation.populations import zipf
from unseen.simulation.sources import bursty

DRAWS = bursty(zipf(3000), 5003)


@pytest.fixture(params=[np.inf, 1500], ids=["fetched whole", "in shares"])
def summarise(request):
    connection = duckdb.connect()

    def summarise(query="FROM given", **columns):
        connection.register("given", columns)
        return order.streams(connection, connection.sql(query), request.param)

    return summarise


@pytest.mark.parametrize(
    "draws",
    [
        DRAWS,
        DRAWS[:1],
        DRAWS[:37],
        np.sort(DRAWS),
        DRAWS * 0,
        np.sort(DRAWS[:5000].reshape(4, -1)).ravel(),
    ],
)
def test_duckdb_computes_the_summary_that_python_does(summarise, draws):
    assert summarise("SELECT hash(kind) AS kind FROM given", kind=draws) == {"": Stream(draws)}


def test_positions_give_the_order_and_ties_keep_that_of_the_rows(summarise):
    days = np.random.default_rng(0).integers(0, 50, len(DRAWS))
    found = summarise(kind=DRAWS, position=days)
    assert found == {"": Stream(DRAWS[np.argsort(days, kind="stable")])}


def test_interleaved_samples_each_keep_their_order(summarise):
    found = summarise(kind=DRAWS, sample=np.arange(len(DRAWS)) % 2)
    assert found == {"0": Stream(DRAWS[::2]), "1": Stream(DRAWS[1::2])}


def test_no_rows_give_no_streams(summarise):
    assert summarise("FROM given WHERE kind < 0", kind=DRAWS) == {}
