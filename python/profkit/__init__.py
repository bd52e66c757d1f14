"""Find out why a job is slow, and merge its traces.

Each function runs prof-merge and returns its JSON. Inputs are a path, or several in a list: traces,
archives or folders. A keyword is the option of that name in ``prof-merge --help``::

    step="3-9"          --step=3-9
    strip_args=True     --strip-args
    label=["a", "b"]    --label=a --label=b
    from_="5ms"         --from=5ms

A failure raises Error, and the program's warnings become an InputWarning each.
"""
from __future__ import annotations

import html
import json
import os
import tempfile
from typing import Any, Dict, Mapping

from ._program import Error, FilePath, Inputs, InputWarning, Option, Outcome, run, words

__all__ = ["Error", "GateError", "InputWarning", "Summary", "compare", "merge", "summary", "table"]


class Summary(Dict[str, Any]):
    """What ``prof-merge --summary --json`` prints. A notebook shows it as a page with charts."""

    page = ""
    """That page, as a whole HTML document."""

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and the notebook's apart.
        return (f'<iframe sandbox title="profkit summary" srcdoc="{html.escape(self.page)}" '
                'style="width:100%;height:720px;border:0;resize:vertical"></iframe>')


class GateError(Error):
    """The new run did not stay within max_slowdown."""

    summary: Summary
    """What compare() would have returned."""


def _summarise(inputs: Inputs, options: Mapping[str, Option]) -> tuple[Outcome, Summary]:
    """The summary is empty if the program printed none."""
    with tempfile.TemporaryDirectory(prefix="profkit.") as folder:
        page = options.get("html") or os.path.join(folder, "summary.html")
        outcome = run(inputs, {**options, "html": page}, {"summary": True, "json": True})
        result = Summary()
        if outcome.status >= 0 and outcome.output:
            result.update(json.loads(outcome.output))
            with open(words(page)[0], encoding="utf-8", errors="replace") as file:
                result.page = file.read()
    return outcome, result


def summary(inputs: Inputs, **options: Option) -> Summary:
    """Says where the job's time goes, and what to change. html="FILE" also saves the page."""
    outcome, result = _summarise(inputs, options)
    outcome.tell()
    outcome.check()
    return result


def table(inputs: Inputs, name: str, **options: Option) -> list[dict[str, Any]]:
    """Gives the rows of a table such as "steps" or "operators", ready for pandas.DataFrame."""
    outcome = run(inputs, options, {"table": name, "json": True})
    outcome.tell()
    rows: list[dict[str, Any]] = json.loads(outcome.check())
    return rows


def compare(new: Inputs, old: FilePath, **options: Option) -> Summary:
    """Gives the new run's summary, whose key "comparison" says what changed since the old one.

    With max_slowdown="5%", it raises GateError unless the new run stays within that.
    """
    outcome, result = _summarise(new, {**options, "baseline": old})
    outcome.tell()
    if outcome.status and result:
        error = GateError(outcome.failure())
        error.summary = result
        raise error
    outcome.check()
    return result


def merge(inputs: Inputs, output: FilePath, **options: Option) -> dict[str, Any]:
    """Writes one timeline for Perfetto, and gives the account that ``--report`` would write."""
    outcome = run(inputs, options, {"output": output, "report": "-"})
    outcome.tell()
    report: dict[str, Any] = json.loads(outcome.check())
    return report
