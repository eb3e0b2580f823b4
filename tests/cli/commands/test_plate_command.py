import json
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from unseen.cli.main import main
from unseen.reading.sequencing import plates

FILES = Path(__file__).parents[2] / "reading" / "sequencing" / "files"
WELLS = {
    "A1": "1\t90484\n2\t4524\n3\t151\n4\t4\n",
    "A2": "1\t36788\n2\t18394\n3\t6131\n4\t1533\n5\t307\n6\t51\n7\t7\n",
    "<b>A3": "1\t1494\n2\t2240\n3\t2240\n4\t1680\n5\t1008\n6\t504\n7\t216\n8\t81\n9\t27\n10\t8\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("wells").mkdir()
    for name, histogram in WELLS.items():
        Path(f"wells/{name}.hist").write_text(histogram)


def run(line):
    return CliRunner().invoke(main, ["plate", *line.split()])


def test_each_library_gets_one_row():
    rows = json.loads(run("wells --budget 1M --format json").stdout)
    names = "sample reads molecules further share molecules_after low high notes note_details"
    assert list(rows[0]) == names.split()
    assert sum(row["further"] for row in rows) == 1_000_000
    result = run("wells --budget 1M")
    assert len(result.stdout.splitlines()) == 4
    assert "Make again: <b>A3." in result.stderr
    assert "target" not in result.output


def test_files_that_are_read_in_parallel_give_the_same_rows(monkeypatch):
    shutil.copytree(FILES, "lab")
    Path("lab/cut.bam").write_bytes(Path("lab/optical.bam").read_bytes()[:5000])
    line = "lab/optical.bam lab/cut.bam lab/tenx.sam lab/ntc.sam --budget 9k --format json"
    alone = run(line)
    monkeypatch.setattr(plates, "WORTH_A_PROCESS", 0)
    assert run(line).output == alone.output
    assert [row["reads"] for row in json.loads(alone.stdout)] == [2000, 339, 0, None]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("wells", "--budget"),
        ("wells --budget 1M --multiqc plan.json", "_mqc.json"),
        ("wells --budget 1M --multiqc absent/plan_mqc.json", "Cannot write"),
        ("absent.bam --budget 1M --multiqc plan_mqc.json", "absent.bam"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_no_file(line, message):
    result = run(line)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert list(Path().iterdir()) == [Path("wells")]


@pytest.mark.external
def test_multiqc_shows_the_plan():
    rows = json.loads(run("wells --budget 1M --multiqc plan_mqc.json --format json").stdout)
    offline = ["--no-version-check", "--no-megaqc-upload", "--no-ai"]
    subprocess.run(["multiqc", ".", "--strict", *offline], check=True, capture_output=True)
    shown = Path("multiqc_data/multiqc_unseen_plate_table.txt").read_text()
    assert all(str(row["further"]) in shown for row in rows)
    assert "make again" in shown
    assert "<b>A3" not in Path("multiqc_report.html").read_text()
