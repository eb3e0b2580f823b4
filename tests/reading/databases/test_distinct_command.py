import json
import sqlite3
from contextlib import closing

import duckdb
import pytest
from click.testing import CliRunner

from unseen.cli.main import main


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--format=json"])


def rows(*arguments):
    result = run("distinct", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def orders(tmp_path):
    path = tmp_path / "orders.parquet"
    duckdb.sql("SELECT range AS id, range // 10 AS customer FROM range(1000000)").to_parquet(
        str(path)
    )
    return path


def test_a_clustered_parquet_column_is_estimated_from_a_sample_of_its_rows(orders):
    [row] = rows(orders, "--kind=customer")
    assert (row["sample"], row["population"]) == ("orders", 10**6)
    assert row["rows"] == pytest.approx(100_000, rel=0.02)
    assert row["distinct"] == pytest.approx(100_000, rel=0.01)
    assert row["low"] <= 100_000 <= row["high"]


def test_rivals_answer_from_the_same_sample(orders):
    ours, gee = rows(orders, "--kind=id", "--rows=9000", "--method=finite-column", "--method=gee")
    assert ours["distinct"] == 10**6
    assert gee["distinct"] == pytest.approx((ours["rows"] * 10**6) ** 0.5)


def test_a_small_table_is_counted_exactly(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.execute("CREATE TABLE sales AS VALUES ('a'), ('a'), ('b'), (NULL)")
    [row] = rows(f"sqlite:{tmp_path}/shop.db", "--table=sales")
    assert (row["distinct"], row["low"], row["high"], row["method"]) == (2, 2, 2, "exact")


def test_a_file_is_a_sample_only_when_the_population_is_given(tmp_path):
    path = tmp_path / "ids.tsv"
    path.write_text("k\tf\n1\t900\n2\t50\n")
    assert rows(path, "--population=1e4")[0]["low"] > 2000
    assert rows(path)[0]["distinct"] == 950
    assert "--population" in run("distinct", path).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--kind"),
        (["--kind=custmer"], "id, customer"),
        (["--kind=id", "--rows=10", "--population=1e9"], "already a sample"),
    ],
)
def test_a_bad_request_exits_with_one_message(orders, options, cause):
    result = run("distinct", orders, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.external
@pytest.mark.parametrize("command", ["distinct", "spectrum"])
@pytest.mark.parametrize(("table", "code"), [("pg_type", 0), ("absent", 2)])
def test_the_password_is_never_printed(postgresql, command, table, code):
    result = run(command, postgresql.url, "--table", table, "--kind=typname")
    assert result.exit_code == code
    assert table in result.output
    assert "s3cret" not in result.output
