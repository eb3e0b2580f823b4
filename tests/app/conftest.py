"""A real server, and a user who works its page by the labels of the controls."""

import csv
import html
import io
import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest

WITH_LIMITS = """
from unseen.app import server
from unseen.cli.main import main
server.FOR_ONE = server.FOR_ONE._replace(**{limits!r})
main()
"""


class Server(NamedTuple):
    url: str
    process: subprocess.Popen
    folder: Path

    def stored(self):
        return sorted(path.name for path in self.folder.glob("unseen-app-*/*/uploads/*"))


class Answer(NamedTuple):
    status: int
    text: str
    headers: object
    content: bytes


@contextmanager
def serving(folder, *arguments, **limits):
    code = ["-c", WITH_LIMITS.format(limits=limits)] if limits else ["-m", "unseen"]
    command = [sys.executable, *code, "app", "--no-browser", *arguments]
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield Server(process.stderr.readline().split()[-1], process, folder)
        finally:
            process.terminate()
            assert "Traceback" not in process.stderr.read()


class User:
    def __init__(self, server):
        self.server, self.visit, self.page = server, "", ""
        self.visit = self.request("POST", "/visit").text

    def request(self, method, path, body=None, **headers):
        address = urlsplit(self.server.url).netloc
        sent = {"Origin": f"http://{address}", "X-Visit": self.visit}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection = HTTPConnection(address, timeout=120)
        connection.request(method, path, body, {n: v for n, v in sent.items() if v is not None})
        with connection.getresponse() as response:
            content = response.read()
        connection.close()
        return Answer(response.status, content.decode(errors="replace"), response.headers, content)

    def send(self, name, content, part="", **headers):
        body = content.encode() if isinstance(content, str) else content
        return self.request(
            "PUT", f"/file?{urlencode({'name': name, 'as': part})}", body, **headers
        )

    def drop(self, files, part=""):
        """Upload a path, or contents by name."""
        named = {files.name: files.read_bytes()} if isinstance(files, Path) else files
        for name, content in named.items():
            assert self.send(name, content, part).status == 204
        return self.do("show")

    def attempt(self, name, value=""):
        return self.request("POST", "/action", json.dumps({"name": name, "value": value}))

    def do(self, name, value=""):
        answer = self.attempt(name, value)
        assert answer.status == 200, answer.text
        self.page = answer.text
        return self

    def ask(self, question):
        return self.do("screen", "answer").do("question", question)

    def set(self, label, value):
        """Type into a field, or choose from a menu or a group of radio buttons."""
        label, shown = re.escape(label), re.escape(html.escape(str(value), quote=False))
        if field := re.search(rf'<label for="([^"]+)">{label}</label>\s*<(select)?', self.page):
            rest = self.page[field.end() :].partition("</select>")[0]
            if field[2]:
                value = re.search(rf'<option value="(\d+)"[^>]*>{shown}', rest)[1]
            return self.do(field[1], value)
        radio = rf'(?s)<legend>{label}</legend>.*?name="([^"]+)"\s+value="(\d+)"[^>]*>{shown}'
        return self.do(*re.search(radio, self.page).groups())

    def choose(self, meaning):
        choices = re.findall(r'name="choice" value="(\d+)">\s*<b>(.*?)</b>', self.page)
        return self.do("choice", next(n for n, text in choices if meaning in text))

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.page)).split())

    def code(self, which):
        return html.unescape(re.search(rf'(?s)<pre id="{which}">(.*?)</pre>', self.page)[1])

    def download(self, what):
        answer = self.attempt("download", what)
        assert answer.status == 200, answer.text
        return answer.content

    def rows(self, place=0):
        return list(csv.DictReader(io.StringIO(self.download(f"csv:{place}").decode("utf-8-sig"))))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("app")) as running:
        yield running


@pytest.fixture
def start(tmp_path_factory):
    """Start a server of the test's own, with its arguments and limits."""
    with ExitStack() as stack:
        yield lambda *arguments, **limits: stack.enter_context(
            serving(tmp_path_factory.mktemp("app"), *arguments, **limits)
        )


@pytest.fixture
def arrive():
    return User


@pytest.fixture
def user(server):
    yield (visitor := User(server))
    visitor.request("DELETE", "/visit")


@pytest.fixture(scope="session")
def workbook():
    def written(**sheets):
        from openpyxl import Workbook

        book, file = Workbook(), io.BytesIO()
        book.remove(book.active)
        for name, text in sheets.items():
            sheet = book.create_sheet(name)
            for row in csv.reader(text.splitlines()):
                sheet.append([int(cell) if cell.isdecimal() else cell for cell in row])
        book.save(file)
        return file.getvalue()

    return written


@pytest.fixture(scope="session")
def meadows(examples):
    """The example's counts and its design, as two tables."""
    rows = [line.split(",") for line in (examples / "meadows.csv").read_text().splitlines()]
    counts = "\n".join(",".join([row[0], *row[3:]]) for row in rows)
    return counts, "\n".join(",".join(row[:3]) for row in rows)
