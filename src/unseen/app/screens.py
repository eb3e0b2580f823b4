"""A visit's desk: it takes one action, and replies with a screen or a download."""

import base64
import logging
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from unseen.app import preview
from unseen.app.answers import Answer
from unseen.app.choices import EXAMPLES, Action, Choices, Reply
from unseen.app.comparisons import NeedsChoice, NeedsTreatments
from unseen.app.controls import Panel, pick
from unseen.app.data import Data, Progress
from unseen.app.markup import rendered
from unseen.app.questions import QUESTIONS, obstacles
from unseen.app.recipe import script
from unseen.reading.account import Totals
from unseen.show.library import in_brief, notes_in_brief
from unseen.show.plots.sheet import Page, render
from unseen.show.plots.sheet import Panel as Plot
from unseen.show.report import report
from unseen.values.display import as_csv
from unseen.values.errors import InputError, UnseenError

FIGURES = ("png", "svg", "pdf")
# In inches, so that a figure's letters come out about as large as the page's.
WIDE, NARROW = 7.0, 4.0
ROWS_SHOWN = 300
OUR_FAULT = (
    "This failed, by a fault of unseen's and not of your file. Try another setting. "
    "The window where unseen was started has the details for a bug report."
)


class Asked(NamedTuple):
    question: str
    panel: Panel
    answer: Answer | None
    error: UnseenError | None


class Desk:
    """Keeps the last reading, answer and figures, so that a changed control redoes the least."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._data: Data | None = None
        self._asked: tuple[object, Asked] | None = None
        self._figures: dict[str, str] = {}

    def reply(self, choices: Choices, action: Action) -> Reply:
        try:
            if action.name == "download":
                return Reply(choices, *self._download(choices, action.value))
            changed = self._apply(choices, action)
            return Reply(changed, self._screen(changed, action.narrow))
        except UnseenError as error:
            return Reply(choices, refusal=str(error))
        except Exception:
            logging.exception("The page failed")
            return Reply(choices, refusal=OUR_FAULT)

    def _read(self, choices: Choices) -> Data:
        if not choices.reading.files:
            raise InputError("Drop a file first.")
        if not self._data or self._data.reading != choices.reading:
            self._data, self._asked, self._figures = None, None, {}
            self._data = Data(choices.reading, self._progress)
        return self._data

    def _apply(self, choices: Choices, action: Action) -> Choices:
        (name, _, place), value = action.name.partition(":"), action.value
        reading = choices.reading
        match name:
            case "show":
                return choices
            case "example" if value in EXAMPLES and not choices.names:
                files = EXAMPLES[value].files
                for file in files:
                    shutil.copy(Path(__file__).with_name("examples") / file, file)
                settings = {"question": EXAMPLES[value].question}
                return replace(choices.with_files(files, None), settings=settings, lent=files)
            case "screen" if value in ("table", "columns", "answer"):
                return replace(choices, screen=value)
            case "question" if value in QUESTIONS:
                return replace(choices, settings={**choices.settings, name: value})
            case "wording":
                terms = preview.wording(self._read(choices)).picked(value)
                return replace(choices, reading=replace(reading, terms=terms))
            case "undo":
                return choices.undone()
            case "remove" | "describe":
                file = pick([*choices.names], value)
                files = tuple(each for each in reading.files if each != file)
                if not files:
                    raise InputError("That is the only file of counts. To change it, start again.")
                kept = None if reading.metadata == file else reading.metadata
                return choices.with_files(files, file if name == "describe" else kept)
            case "setting":
                for control in self._ask(choices).panel:
                    if control.name == place:
                        changed = {**choices.settings, place: control.picked(value)}
                        return replace(choices, settings=changed)
        return self._corrected(choices, name, place, value)

    def _corrected(self, choices: Choices, name: str, place: str, value: str) -> Choices:
        data, options = self._read(choices), dict(choices.reading.options)
        ignored, kept = options.get("ignore", ()), options.get("keep", ())
        match name:
            case "choice":
                return choices.read_as(pick(data.choices, value).options)
            case "role" if (table := data.table) and value in preview.ROLES:
                column = pick([*range(len(table.header))], place)
                roles = preview.with_role(data, table, column, value)
                found = preview.options_for(data, roles)
                return choices.read_as(found or options, roles, lacking=not found)
            case "reading":
                for menu in preview.menus(data):
                    if menu.name == place:
                        return choices.read_as(menu.picked(value))
            case "units" if not value or (
                value.isascii() and value.isdecimal() and value[9:] == ""
            ):
                return choices.read_as(options | {"units": int(value) if value else None})
            case "ignore":
                named = [value.strip()] * (value.strip() not in ("", *ignored))
                return choices.read_as(options | {"ignore": (*ignored, *named)})
            case "restore":
                back = pick([*ignored], value)
                return choices.read_as(options | {"ignore": tuple(n for n in ignored if n != back)})
            case "keep" if data.plan:
                row = pick([*data.plan.rows], value)
                return choices.read_as(options | {"keep": (*kept, row.name)})
        raise InputError("That choice is not on offer. Choose again.")

    def _ask(self, choices: Choices) -> Asked:
        data = self._read(choices)
        if data.problem:
            raise InputError("The table is not read yet. Go back to it, and settle its doubt.")
        if not self._asked or self._asked[0] != choices.settings:
            self._progress("Calculating", None)
            barred, panel = dict(obstacles(data)), Panel(choices.settings)
            wanted = [choices.settings.get("question"), *["depth"] * data.deep, *QUESTIONS]
            question = next((n for n in wanted if n in QUESTIONS and n not in barred), "compare")
            try:
                asked = Asked(question, panel, QUESTIONS[question].answer(data, panel), None)
            except UnseenError as error:
                asked = Asked(question, panel, None, error)
            self._asked = choices.settings, asked
        return self._asked[1]

    def _screen(self, choices: Choices, narrow: bool) -> bytes:
        data = self._read(choices)
        shared = {"choices": choices, "data": data, "most_rows": ROWS_SHOWN}
        if choices.screen != "answer" or data.problem:
            table = data.table
            return rendered(
                "table.html",
                totals=Totals.of(data.samples, None),
                account=in_brief(preview.account_of(data)),
                wording=preview.wording(data),
                menus=list(preview.menus(data)),
                columns=table and preview.columns_of(data, table, choices.screen == "columns"),
                remarks=list(preview.remarks_on(data, table)) if table else [],
                roles=preview.ROLES,
                correctable=preview.can_be_corrected(data),
                **shared,
            )
        asked, shown = self._ask(choices), dict[str, Any]()
        if answer := asked.answer:
            shown["figure"] = self._figure(answer.figure, NARROW if narrow else WIDE)
            rows, worded = answer.results[0].rows, data.terms.note
            shown["notes"] = notes_in_brief(
                [r | {"notes": (*map(worded, r["notes"]),)} for r in rows]
            )
            shown["python"] = script(result.code for result in answer.results)
        return rendered(
            "answer.html",
            questions=QUESTIONS,
            barred=dict(obstacles(data)),
            undecided=isinstance(asked.error, NeedsChoice),
            undescribed=isinstance(asked.error, NeedsTreatments),
            **asked._asdict() | shown | shared,
        )

    def _figure(self, plot: Plot, width: float) -> str:
        """Return the figure as a URL, or nothing if no sample can be drawn."""
        assert self._data
        if (key := repr((plot, width))) not in self._figures:
            self._progress("Drawing", None)
            self._figures = dict([*self._figures.items()][-20:]) | {key: ""}
            with suppress(UnseenError):
                sheet = render([plot], "svg", page=Page(width), terms=self._data.terms)
                drawn = base64.b64encode(sheet.content)
                self._figures[key] = f"data:image/svg+xml;base64,{drawn.decode()}"
        return self._figures[key]

    def _download(self, choices: Choices, what: str) -> tuple[bytes, str]:
        data, (kind, _, place) = self._read(choices), what.partition(":")
        if kind == "file":
            name = pick([name for name in choices.lent if name in choices.names], place)
            return Path(name).read_bytes(), name
        asked = self._ask(choices)
        stem = Path(data.files[0]).stem if len(data.files) == 1 else "unseen"
        if kind == "report":
            self._progress("Writing the report", None)
            about = {"samples": data.samples, **((asked.answer and asked.answer.report) or {})}
            page = report(**about, notes=about["samples"].notes, terms=data.terms)
            return page.encode(), f"{stem}-report.html"
        if asked.answer and kind in FIGURES:
            self._progress("Drawing", None)
            sheet = render([asked.answer.figure], kind, terms=data.terms)
            return sheet.content, f"{stem}-{asked.question}.{kind}"
        if asked.answer and kind == "csv":
            rows = pick(asked.answer.results, place).rows
            # Without the mark, Excel would take the labels for another encoding.
            text = f"{as_csv(rows)}\n".encode("utf-8-sig", "replace")
            return text, f"{stem}-{asked.question}{'-2' * (place != '0')}.csv"
        raise InputError("There is no such download.")
