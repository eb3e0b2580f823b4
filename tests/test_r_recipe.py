"""The R blocks of docs/r.md run as printed, and give the numbers of vegan and of Python."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import unseen

ROOT = Path(__file__).parents[1]
AFTERWARDS = """
within <- subset(curves, q == 0 & part == "rarefied" & sample == "19")
within$vegan <- c(vegan::rarefy(BCI[19, ], within$size))
means <- tapply(vegan::specnumber(dune), dune.env$Management, mean)
tests$vegan <- means[tests$sample] - means[tests$minus]
for (name in c("chao1", "within", "tests", "equal")) write.csv(get(name), paste0(name, ".csv"))
saveRDS(BCI, "BCI.rds")
"""


@pytest.mark.external
def test_the_recipe_returns_data_frames_and_draws_a_figure(tmp_path):
    def column(frame, name):
        with (tmp_path / f"{frame}.csv").open() as rows:
            return [float(row[name]) for row in csv.DictReader(rows)]

    blocks = re.findall(r"(?ms)^```r\n(.*?)^```$", (ROOT / "docs" / "r.md").read_text("utf-8"))
    (tmp_path / "recipe.R").write_text("\n".join([*blocks, AFTERWARDS]))
    checkout = tmp_path / "home" / "unseen"
    checkout.mkdir(parents=True)
    (checkout / ".venv").symlink_to(sys.prefix)
    at_home = os.environ | {"HOME": str(checkout.parent)}
    run = subprocess.run(
        ["Rscript", "recipe.R"], cwd=tmp_path, env=at_home, capture_output=True, text=True
    )

    assert run.returncode == 0, run.stderr
    assert "50 samples, 225 kinds, 21,457" in run.stdout
    assert (tmp_path / "curves.pdf").stat().st_size > 5000
    assert len(column("within", "value")) > 10
    assert column("within", "value") == pytest.approx(column("within", "vegan"))
    assert column("tests", "difference") == pytest.approx(column("tests", "vegan"))
    chao1 = unseen.batch(unseen.richness, unseen.read(tmp_path / "BCI.rds"), method="chao1")
    assert column("chao1", "value") == pytest.approx(chao1.column("value"))
    ants = unseen.read(ROOT / "examples" / "ants.rds", shape="incidence")
    assert column("equal", "value") == pytest.approx(unseen.compare(ants).column("value"))
