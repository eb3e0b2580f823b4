"""Who may ask, what an upload can reach, the limits, and what is left behind."""

import gzip
import io
import signal
import socket
import sqlite3
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from unseen.app.choices import Action
from unseen.app.server import host_names
from unseen.app.visits import FOR_ONE, Refusal, Visits
from unseen.cli.commands import app
from unseen.cli.main import main

TABLE = "species,pond\nnewt,4\nfrog,1\ntoad,1\n"
SECRET = "species,pond\nsecret newt,4\nsecret frog,1\n"


def until(holds, seconds=60):
    due = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < due
        time.sleep(0.05)


@pytest.fixture(scope="module")
def slow_file():
    """A small file that unpacks to 4 GB, in many gzip members."""
    return gzip.compress(b"newt\nfrog\n" * 400_000) * 1000


def test_without_the_extra_the_command_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(app, "find_spec", lambda name: None)
    done = CliRunner().invoke(main, ["app"])
    assert (done.exit_code, "pip install 'unseen[app]'" in done.output) == (2, True)


def test_a_port_in_use_is_named(server):
    port = str(urlsplit(server.url).port)
    done = CliRunner().invoke(main, ["app", "--no-browser", "--port", port])
    assert f"Cannot listen on 127.0.0.1, port {port}" in done.output


def test_the_page_is_on_loopback_and_may_load_nothing_from_elsewhere(user):
    assert user.server.url.startswith("http://127.0.0.1:")
    for path in ("/", "/static/page.js", "/static/page.css", "/missing"):
        answer = user.request("GET", path)
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert not any(word in policy for word in ("unsafe", "http", "*"))
        assert "://" not in answer.text


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example:80", "", "127.0.0.1@x"])
def test_another_host_name_is_refused(user, host):
    assert user.request("GET", "/", Host=host, Origin=None).status == 421


@pytest.mark.parametrize("origin", ["http://other.example", "null", "http://127.0.0.1:1", None])
def test_another_origin_is_refused(user, origin):
    assert user.request("POST", "/visit", Origin=origin).status == 403
    assert user.send("a.csv", TABLE, Origin=origin).status == 403


def test_another_site_may_link_to_the_page_and_no_more(user):
    foreign = {"Origin": None, "Sec_Fetch_Site": "cross-site"}
    assert user.request("GET", "/", **foreign).status == 200
    assert user.request("GET", "/work", **foreign).status == 403


def test_the_names_that_a_class_may_use():
    assert host_names("Lab.example", "192.0.2.7") == ["lab.example", "192.0.2.7"]
    assert host_names("::1", "::1") == ["[::1]", "localhost", "127.0.0.1"]
    every = host_names("0.0.0.0", "0.0.0.0")
    assert {socket.gethostname().lower(), "localhost"} <= {*every}
    assert "0.0.0.0" not in every


def test_users_stay_apart(user, server, arrive):
    other = arrive(server)
    other.drop({"a.csv": SECRET})
    assert "secret" not in user.drop({"a.csv": TABLE}).text
    assert user.request("GET", "/work", X_Visit=other.visit[:-1]).status == 410
    other.request("DELETE", "/visit")
    assert other.attempt("show").status == 410
    assert server.stored() == ["a.csv"]


@pytest.mark.parametrize(
    "name",
    [
        "metadata",
        "table",
        "files",
        "reading:metadata",
        "reading:layout",
        "example",
        "remove",
        "download",
        "choice",
        "role:0",
        "setting:metadata",
    ],
)
def test_no_action_can_name_a_path(user, tmp_path, name):
    (path := tmp_path / "secret.csv").write_text(SECRET)
    user.drop({"a.csv": TABLE})
    for value in (str(path), f"file:{path}", "-1"):
        assert user.attempt(name, value).status == 422


@pytest.mark.parametrize(
    "name", ["../../a.csv", "{}", "sqlite:{}", "-", "..", "C:\\a.csv", "*", "a\0\n", "é" * 300]
)
def test_a_file_s_name_leads_nowhere(user, tmp_path, name):
    (path := tmp_path / "secret.csv").write_text(SECRET)
    assert "newt 4" in user.drop({name.format(path): TABLE}).text
    assert "secret newt" not in user.text
    assert (path.read_text(), len(user.server.stored())) == (SECRET, 1)


@pytest.mark.parametrize("name", ["chardet.py", "x.SO", "matplotlibrc", "x.py. "])
def test_a_program_is_not_stored(user, name):
    assert user.send(name, TABLE).status == 415


def test_an_archive_leads_nowhere(user, tmp_path):
    (path := tmp_path / "secret.csv").write_text(SECRET)
    link = zipfile.ZipInfo("link.csv")
    link.external_attr = 0o120777 << 16
    core = f'<a><core rowType="/Occurrence"><files><location>{path}</location></files></core></a>'
    for number, (member, content) in enumerate(
        [(link, str(path)), ("meta.xml", core), (str(path), TABLE)]
    ):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr(member, content)
        user.drop({f"{number}.zip": file.getvalue()})
    assert "secret newt" not in user.text
    assert "it lacks" in user.text
    assert path.read_text() == SECRET


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_database_is_not_opened(user, tmp_path, engine):
    import duckdb

    (secret := tmp_path / "secret.csv").write_text(SECRET)
    connection = {"sqlite": sqlite3, "duckdb": duckdb}[engine].connect(
        str(path := tmp_path / "a.db")
    )
    connection.execute(f"CREATE VIEW counts AS SELECT * FROM '{secret}'")
    connection.close()
    user.drop({f"{engine}:a.db": path.read_bytes()})
    assert "could not be read yet" in user.text
    assert "secret newt" not in user.text


def test_hdf5_is_not_followed_to_other_files(user, tmp_path):
    import h5py

    (secret := tmp_path / "secret.csv").write_text(SECRET)
    with h5py.File(path := tmp_path / "a.biom", "w") as file:
        file.create_dataset("observation/ids", (1,), "S30", external=[(secret, 0, 30)])
    assert "other files" in user.drop(path).text


def test_a_cram_is_counted_without_its_reference(user, tmp_path):
    import pysam

    (reference := tmp_path / "ref.fa").write_text(f">c\n{'ACGT' * 100}\n")
    with socket.create_server(("127.0.0.1", 0)) as mock:
        header = {
            "SQ": [{"SN": "c", "LN": 400, "UR": f"http://127.0.0.1:{mock.getsockname()[1]}/"}]
        }
        path = tmp_path / "a.cram"
        with pysam.AlignmentFile(
            path, "wc", header=header, reference_filename=str(reference)
        ) as file:
            for number, start in enumerate([1, 1, 5, 9]):
                line = f"r{number}\t0\tc\t{start}\t60\t4M\t*\t0\t0\tACGT\tIIII"
                file.write(pysam.AlignedSegment.fromstring(line, file.header))
        reference.unlink()
        assert "3 molecules" in user.drop(path).text
        mock.setblocking(False)
        with pytest.raises(BlockingIOError):
            mock.accept()


def test_too_large_an_upload_is_refused_before_it_is_sent(user):
    answer = user.send("a.csv", b"", Content_Length=str(10**10))
    assert (answer.status, "at most 5 GB" in answer.text) == (413, True)
    assert user.attempt("ignore", "x" * 20_000).status == 413
    assert user.request("POST", "/action", "[1]").status == 400
    assert user.server.stored() == []


def test_the_limits_on_stored_data_and_on_users(start, arrive):
    server = start(upload=100, stored=150, users=2)
    first, second = arrive(server), arrive(server)
    assert first.request("POST", "/visit").status == 503
    assert first.send("a", bytes(90)).status == 204
    assert first.send("b", bytes(20)).status == 413
    assert second.send("c", bytes(90)).status == 507
    first.request("DELETE", "/visit")
    assert second.send("c", bytes(90)).status == 204


@pytest.mark.parametrize(
    ("limit", "said"),
    [
        ({"unpacked": 20e6}, "unpacks to more than 20 MB"),
        ({"memory": 1e6}, "1 MB of memory"),
        ({"work_minutes": 0.01}, "takes over"),
    ],
)
def test_work_past_a_limit_is_stopped_and_cleared(slow_file, limit, said):
    with Visits(FOR_ONE._replace(**limit)) as visits:
        visit = visits.named(visits.begin())
        with visits.receiving(visit, "a.gz", len(slow_file), "") as file:
            file.write(slow_file)
        with pytest.raises(Refusal, match=said):
            visit.work(Action("show"))
        assert [path.name for path in visit.folder.iterdir()] == ["uploads"]


def test_a_long_job_shows_progress_stops_no_other_and_can_be_stopped(
    user, server, arrive, slow_file
):
    other = arrive(server)
    other.send("slow.gz", slow_file)
    with ThreadPoolExecutor() as pool:
        job = pool.submit(other.attempt, "show")
        until(lambda: "Reading" in other.request("GET", "/work").text)
        assert "newt" in user.drop({"a.csv": TABLE}).text
        assert not job.done()
        other.request("DELETE", "/work")
        assert job.result().text == "Stopped."
    other.request("DELETE", "/visit")


def test_data_go_after_idling_and_soon_after_leaving(start, arrive):
    server = start(idle_minutes=0.05, reload_seconds=0)
    idle, leaving = arrive(server), arrive(server)
    idle.send("idle", TABLE)
    leaving.send("leaving", TABLE)
    leaving.request("DELETE", "/visit?soon")
    until(lambda: server.stored() == ["idle"])
    until(lambda: not server.stored())
    assert "have been removed" in idle.attempt("show").text


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP], ids=str)
def test_nothing_is_left_when_the_server_stops(start, arrive, slow_file, stop):
    user = arrive(server := start())
    user.send("slow.gz", slow_file)
    with ThreadPoolExecutor() as pool:
        pool.submit(user.attempt, "show")
        until(lambda: [*server.folder.glob("*/*/scratch/*")])
        server.process.send_signal(stop)
        server.process.wait(30)
    assert not [*server.folder.glob("unseen-*")]


def test_data_go_even_if_the_server_is_killed(start, arrive):
    arrive(server := start()).drop({"a.csv": TABLE})
    server.process.kill()
    until(lambda: not server.stored())
