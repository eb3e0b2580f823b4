"""The page in Chromium: from a changed control to the new table and figure, for ten sites.

`python -m benchmarks.speed.app` takes the manual's picture of the page, docs/app.png.
"""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import psutil

from benchmarks.speed.inputs import survey
from benchmarks.speed.timing import ROOT, Seconds

# Use a control as a user would, and wait until the new figure has been painted.
CHANGE = """async ([id, text]) => {
    const start = performance.now(), control = document.getElementById(id);
    const frame = () => new Promise(requestAnimationFrame);
    if (text) {
        control.value = text;
        control.dispatchEvent(new Event(control.options ? "change" : "input", { bubbles: true }));
    } else control.click();
    while (document.body.ariaBusy) await frame();
    await document.querySelector("figure img").decode();
    await frame();
    return (performance.now() - start) / 1000;
}"""
# No value comes twice, so that no answer is remembered.
ORDERS_AND_LEVELS = [(f"setting:{id}", "") for id in ("q:1", "q:2", "by:1", "q:1", "q:0")]
CONTROLS = {
    "more": [("setting:t", t) for t in ("2", "3", "4", "5", "9")],
    "effort": [("setting:coverage", c) for c in ("90", "97", "98", "99", "99.5")],
    "compare": ORDERS_AND_LEVELS,
    "compare, as curves": [
        ("setting:look", "1"),
        *ORDERS_AND_LEVELS[:2],
        ("setting:by:0", ""),
        *ORDERS_AND_LEVELS[3:],
    ],
    "treatment": [(f"setting:{id}", "") for id in ("q:1", "q:2")],
}


@dataclass(frozen=True)
class Redraw:
    question: str
    times: Sequence[float]
    work: Sequence[float]
    """The CPU time of the server's processes, which says more on a busy machine."""

    HEADER = "| Question | Median | Slowest | Server's CPU, most |\n|---|--:|--:|--:|"

    def cells(self) -> list[object]:
        return [
            self.question,
            Seconds(statistics.median(self.times)),
            Seconds(max(self.times)),
            Seconds(max(self.work)),
        ]


@contextmanager
def page(**window: object) -> Iterator:
    from playwright.sync_api import sync_playwright

    command = [sys.executable, "-m", "unseen", "app", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                tab = browser.new_page(**window)
                tab.goto(server.stderr.readline().split()[-1])
                yield tab
        finally:
            server.terminate()


def timed(tab, change: tuple[str, str]) -> tuple[float, float]:
    servers = [p for p in psutil.Process().children() if "unseen" in p.cmdline()]
    family = [*servers, *servers[0].children(recursive=True)]
    before = sum(sum(each.cpu_times()[:2]) for each in family)
    seconds = tab.evaluate(CHANGE, change)
    return seconds, sum(sum(each.cpu_times()[:2]) for each in family) - before


def comparisons(scratch: Path) -> Iterator[Redraw]:
    survey(table := scratch / "sites.csv", 300, range(300, 1300, 100))
    sites = table.read_text().partition("\n")[0].split(",")[1:]
    levels = (f"{site},{('mown', 'wild')[n % 2]}\n" for n, site in enumerate(sites))
    (design := scratch / "design.csv").write_text("".join(["site,treatment\n", *levels]))
    libraries = [scratch / f"L{n}.hist" for n in range(10)]
    for n, path in enumerate(libraries):
        path.write_text("".join(f"{k}\t{10**7 // (2 + n) ** k}\n" for k in range(1, 7)))
    depths = {"depth": [("setting:times", times) for times in ("2", "3", "8", "10", "20")]}
    with page() as tab:
        for files, controls in (([table], CONTROLS), (libraries, depths)):
            with tab.expect_file_chooser() as chooser:
                tab.click("[data-upload=new]")
            chooser.value.set_files(files)
            if "treatment" in controls:
                with tab.expect_file_chooser() as chooser:
                    tab.click("#describe")
                chooser.value.set_files(design)
                tab.get_by_text("describes the samples").wait_for()
            tab.click("#onward")
            for question, changes in controls.items():
                tab.check(f"[name=question][value={question.partition(',')[0]}]")
                tab.locator("body:not([aria-busy])").wait_for()
                yield Redraw(question, *zip(*(timed(tab, each) for each in changes), strict=True))
            tab.click("#restart")


if __name__ == "__main__":
    from PIL import Image

    with page(viewport={"width": 1200, "height": 710}) as tab:
        tab.click("[name=example][value=beetles]")
        tab.click("#onward")
        tab.locator("figure img").evaluate("image => image.decode()")
        picture = Image.open(BytesIO(tab.screenshot())).convert("RGB")
    picture.quantize(256).save(ROOT / "docs/app.png", optimize=True)
