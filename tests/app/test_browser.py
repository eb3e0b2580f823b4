"""The page in Chromium."""

import csv
import gzip
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytestmark = pytest.mark.external
SCRIPT = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def tab(browser, server):
    """A page that may ask only its own server, and must raise no error."""
    requests, troubles = [], []
    with browser.new_context(permissions=["clipboard-read"]) as context:
        tab = context.new_page()
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda it: "Failed to load" in it.text or troubles.append(it.text))
        for event in ("pageerror", "dialog"):
            tab.on(event, lambda trouble: troubles.append(trouble))
        tab.goto(server.url)
        yield tab
        if tab.locator("#restart").is_visible():
            press(tab, "Remove my data")
            tab.locator("#start").wait_for()
    assert all(url.startswith((server.url, "data:", "blob:")) for url in requests)
    assert troubles == []


def settled(tab):
    tab.locator("body:not([aria-busy])").wait_for(timeout=120_000)


def press(tab, name):
    tab.get_by_role("button", name=name).first.click()
    settled(tab)


def choose_file(tab, button, name, content):
    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("button", name=button).click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


def saved(tab, name):
    with tab.expect_download(timeout=120_000) as download:
        press(tab, name)
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_upload_and_correct_a_role(tab, expect, examples):
    choose_file(tab, "Choose files", "Wälder.csv", (examples / "beetles.csv").read_bytes())
    expect(tab.locator(".totals")).to_contain_text("1,010")
    tab.get_by_label("Role of logged").select_option("Not counted")
    expect(tab.locator(".totals")).to_contain_text("390")
    press(tab, "Undo")
    expect(tab.get_by_label("Role of logged")).to_have_value("count")


def test_drop_several_libraries(tab, expect, examples):
    files = {path.name: path.read_text() for path in (examples / "plate").iterdir()}
    dropped = tab.evaluate_handle(
        """files => {
            const data = new DataTransfer();
            for (const name in files) data.items.add(new File([files[name]], name));
            return data;
        }""",
        files,
    )
    tab.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    expect(tab.locator(".totals")).to_contain_text("22,512,302")


def test_pasted_labels_stay_text(tab, expect):
    tab.get_by_label("paste cells").fill(f"species\t{SCRIPT}\tbog\nnewt\t4\t1\nfrog\t1\t2")
    press(tab, "Use these cells")
    expect(tab.get_by_label(f"Role of {SCRIPT}")).to_be_visible()
    press(tab, "Yes, ask")
    expect(tab.get_by_role("rowheader").first).to_have_text(SCRIPT)


def test_a_doubt_is_settled_with_a_click(tab, expect):
    press(tab, "Pitfall traps")
    press(tab, "holds no counts")
    expect(tab.locator(".totals")).to_contain_text("33")


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize(
    ("example", "question", "role", "control", "said"),
    [
        ("Beetles", "more sampling", "textbox", "Further sampling", "Another 80 times"),
        ("Beetles", "How much more", "textbox", "Coverage", "Reaching 80% coverage"),
        ("Beetles", "more diverse", "radio", "Shannon", "common species. Its lead"),
        ("meadows", "treatment matter", "radio", "Simpson", "Dominant species"),
        ("libraries", "How deep", "textbox", "Total depth", "to 80 times"),
    ],
)
def test_each_question_redraws(tab, expect, width, example, question, role, control, said):
    tab.set_viewport_size({"width": width, "height": 800})
    press(tab, example)
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    press(tab, "Yes, ask")
    tab.get_by_role("radio", name=question).check()
    settled(tab)
    table = tab.locator("table").first.inner_text()
    field = tab.get_by_role(role, name=control)
    field.fill("80") if role == "textbox" else field.check()
    expect(tab.locator("#result")).to_contain_text(said)
    expect(field).to_be_focused()
    assert tab.locator("table").first.inner_text() != table
    assert tab.locator("figure img").evaluate("it => it.decode().then(() => it.naturalWidth)")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_a_treatment_from_a_second_file(tab, expect, meadows):
    choose_file(tab, "Choose files", "counts.csv", meadows[0].encode())
    press(tab, "Yes, ask")
    tab.get_by_role("radio", name="treatment matter").check()
    choose_file(tab, "Add a table of treatments", "design.csv", meadows[1].encode())
    expect(tab.locator(".headline")).to_contain_text("than mown")


def test_downloads_and_copying(tab):
    press(tab, "Beetles")
    press(tab, "Yes, ask")
    name, content = saved(tab, "Download CSV")
    rows = list(csv.DictReader(content.decode("utf-8-sig").splitlines()))
    assert (name, rows[0]["sample"], len(rows)) == ("beetles-compare.csv", "old_growth", 3)
    for button, start in {
        "PNG": b"\x89PNG",
        "SVG": b"<?xml",
        "PDF": b"%PDF",
        "report": b"<!",
    }.items():
        assert saved(tab, button)[1].startswith(start)
    tab.get_by_text("Get the same numbers").click()
    press(tab, "Copy the Command")
    assert tab.evaluate("navigator.clipboard.readText()").startswith("unseen compare beetles.csv")


def test_the_keyboard_is_enough(tab, expect):
    def go_to(text):
        for _ in range(30):
            tab.keyboard.press("Tab")
            if text in tab.evaluate("document.activeElement.id + document.activeElement.value"):
                return
        pytest.fail(f"Tab never reaches {text}")

    for control, key in [("beetles", "Enter"), ("onward", "Enter"), ("question", "ArrowUp")]:
        go_to(control)
        tab.keyboard.press(key)
        settled(tab)
    go_to("setting:coverage")
    tab.keyboard.type("90")
    expect(tab.locator(".headline")).to_contain_text("Reaching 90% coverage")


def test_a_reload_keeps_the_data_and_another_tab_sees_none(tab, expect, server):
    press(tab, "Beetles")
    tab.reload()
    expect(tab.locator(".totals")).to_contain_text("1,010")
    other = tab.context.new_page()
    other.goto(server.url)
    expect(other.locator("#start")).to_be_visible()


def test_long_work_shows_progress_and_stops(tab, expect):
    choose_file(tab, "Choose files", "slow.gz", gzip.compress(b"newt\nfrog\n" * 400_000) * 1000)
    expect(tab.get_by_role("progressbar", name="Reading")).to_be_visible()
    press(tab, "Stop")
    expect(tab.get_by_role("alert")).to_have_text("Stopped.")
    press(tab, "Beetles")
    expect(tab.locator(".totals")).to_contain_text("1,010")


def test_starting_again_during_long_work_leaves_a_clean_page(tab, expect, server):
    press(tab, "Beetles")
    choose_file(tab, "Add files", "slow.gz", gzip.compress(b"newt\nfrog\n" * 400_000) * 1000)
    expect(tab.get_by_role("progressbar", name="Reading")).to_be_visible()
    press(tab, "Remove my data")
    press(tab, "Pitfall traps")
    expect(tab.get_by_role("alert")).to_be_hidden()
    assert server.stored() == ["pitfalls.csv"]


def test_a_large_file_is_refused_and_leaving_removes_the_rest(browser, expect, start):
    server = start(upload=1e6, reload_seconds=0)
    tab = browser.new_page()
    tab.goto(server.url)
    choose_file(tab, "Choose files", "large.csv", bytes(2_000_000))
    expect(tab.get_by_role("alert")).to_contain_text("at most 1 MB")
    press(tab, "Beetles")
    assert server.stored() == ["beetles.csv"]
    tab.close(run_before_unload=True)
    other = browser.new_page()
    for _ in range(100):
        other.wait_for_timeout(100 * bool(server.stored()))
    assert server.stored() == []


def test_another_site_can_neither_use_nor_frame_the_page(browser, server, tmp_path):
    (tmp_path / "index.html").write_text(f'<iframe src="{server.url}"></iframe>')
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, browser.new_page() as tab:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{site.server_port}/")
        assert tab.frames[1].locator("#start").count() == 0
        before = {*server.folder.glob("*/*/uploads")}
        script = "url => fetch(url, {method: 'POST', mode: 'no-cors'}).catch(() => {})"
        tab.evaluate(script, f"{server.url}visit")
        assert {*server.folder.glob("*/*/uploads")} <= before
        tab.goto("about:blank")
        site.shutdown()


def test_another_host_name_is_refused(browser, server):
    # Chromium takes every name below localhost for this computer.
    with browser.new_page() as tab:
        assert tab.goto(server.url.replace("127.0.0.1", "other.localhost")).status == 421


def test_long_names_leave_the_intervals_in_view(tab, examples):
    paths = sorted((examples / "plate").iterdir())[:2]
    files = [
        {"name": "NRS_ASCL1_KO_" * 4 + p.name, "mimeType": "text/plain", "buffer": p.read_bytes()}
        for p in paths
    ]
    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("button", name="Choose files").click()
    chooser.value.set_files(files)
    press(tab, "Yes, ask")
    tab.get_by_role("radio", name="Share a run").check()
    table = tab.get_by_role("region", name="The pool")
    frame, limits = table.bounding_box(), table.get_by_text("95% interval").bounding_box()
    assert limits["x"] + limits["width"] <= frame["x"] + frame["width"] + 1
