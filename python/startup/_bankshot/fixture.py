"""The pytest fixture `bankshot_report`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from . import stand_in
from .report import Report


@pytest.fixture
def bankshot_report(tmp_path_factory: pytest.TempPathFactory) -> Callable[[], Report]:
    """A function that returns the report of what this test has launched so far."""
    start = stand_in.journal_position()

    def report() -> Report:
        path: Path = tmp_path_factory.mktemp("bankshot") / "report.json"
        stand_in.write_report(start, path)
        data: dict[str, Any] = json.loads(path.read_bytes())
        return Report.from_json(data)

    return report
