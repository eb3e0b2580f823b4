import sqlite3
import traceback
from contextlib import closing

import duckdb
import pytest

from unseen import InputError, Spectrum, read
from unseen.reading.databases.url import connected, is_url

BIRDS = {"table": "birds"}
DRIVERS = {"sqlite": sqlite3, "duckdb": duckdb}


@pytest.fixture(params=DRIVERS)
def scheme(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(DRIVERS[request.param].connect("my 100% #1.db")) as connection:
        connection.execute("CREATE TABLE birds AS SELECT 'wren' AS species")
    return request.param


def refusal(url, options=BIRDS):
    """All that a traceback would print."""
    with pytest.raises(InputError) as caught:
        read(url, **options)
    return "".join(traceback.format_exception(caught.value, limit=0))


def test_relative_and_absolute_paths_are_read_however_they_are_spelt(scheme, tmp_path):
    for start in ("", "///", f"{tmp_path}/", f"//{tmp_path}/", f"///{tmp_path}/"):
        assert read(f"{scheme}:{start}my 100% #1.db", **BIRDS) == {"birds": Spectrum({1: 1})}


def test_a_mistyped_file_is_never_created(scheme, tmp_path):
    assert "no database file 'typo.db'" in refusal(f"{scheme}:typo.db")
    assert not (tmp_path / "typo.db").exists()


def test_a_file_is_opened_for_reading_only(scheme):
    with (
        connected(f"{scheme}:my 100% #1.db") as connection,
        pytest.raises(DRIVERS[scheme].Error, match=r"read-?only"),
    ):
        connection.execute("DROP TABLE birds")


def test_a_file_that_is_no_database_is_an_error(scheme, tmp_path):
    (tmp_path / "notes.db").write_text("wren\n" * 5000)
    assert "database" in refusal(f"{scheme}:notes.db")


@pytest.mark.parametrize(
    "url",
    [
        "mysql://ann:s3cret@127.0.0.1/birds",
        "postgersql://ann:s3cret@127.0.0.1/birds",
        "jdbc:postgresql://127.0.0.1/birds?password=s3cret",
        "host=127.0.0.1 password=s3cret",
        "sqlite://ann:s3cret@127.0.0.1/birds",
    ],
)
def test_a_url_of_the_wrong_kind_is_refused_without_its_password(url):
    assert is_url(url)
    assert "s3cret" not in refusal(url)


@pytest.mark.external
class TestPostgreSQL:
    def test_a_url_reads_and_cannot_write(self, postgresql):
        import psycopg

        options = {"table": "pg_catalog.pg_database", "kind": "datname"}
        assert list(read(postgresql.url, **options).values()) == [Spectrum({1: 3})]
        with (
            connected(postgresql.url) as connection,
            pytest.raises(psycopg.errors.ReadOnlySqlTransaction),
        ):
            connection.execute("CREATE TABLE birds ()")

    @pytest.mark.parametrize(
        ("form", "cause"),
        [
            ("//ann:s3cret@{}/postgres", "authentication failed"),
            ("//{}/postgres?user=ann&password=s3cret", "authentication failed"),
            ("//ann:a@s3cret@{}/postgres", "%40"),
            ("//ann:s3cret/a@{}/postgres", "%2F"),
            ("//ann:s3cret%zz@{}/postgres", "%25"),
            ("//ann:s3cret%ff@{}/postgres", "%25"),
            ("//{}/postgres?password=a&s3cret", "%26"),
            ("/ann:s3cret@{}/postgres", "malformed"),
            ("//{}?password=a@s3cret", "%40"),
            ("//127.0.0.1:s3cret/postgres", "malformed"),
        ],
    )
    def test_no_error_shows_the_password(self, postgresql, form, cause):
        message = refusal("postgresql:" + form.format(f"127.0.0.1:{postgresql.port}"))
        assert cause in message
        assert "s3cret" not in message

    def test_text_in_no_stated_encoding_stays_apart(self, postgresql):
        import psycopg

        with psycopg.connect(postgresql.url, autocommit=True) as connection:
            connection.execute("CREATE DATABASE raw ENCODING 'SQL_ASCII' TEMPLATE template0")
            try:
                url = postgresql.url.removesuffix("postgres") + "raw"
                with psycopg.connect(url) as raw:
                    rows = r"('wren'), ('wren'), (E'm\xe9sange'), (E'm\xe8sange')"
                    raw.execute(f"CREATE TABLE birds (species) AS VALUES {rows}")
                assert read(url, **BIRDS) == {"birds": Spectrum({1: 2, 2: 1})}
            finally:
                connection.execute("DROP DATABASE raw WITH (FORCE)")

    def test_a_missing_table_is_named(self, postgresql):
        message = refusal(postgresql.url)
        assert '"birds" does not exist' in message
        assert "s3cret" not in message
