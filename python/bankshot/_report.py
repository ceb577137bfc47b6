"""The JSON report as typed objects. docs/report.schema.json describes each field."""

import html
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

Record = TypeVar("Record")


def _load(record: type[Record], data: dict[str, Any], **parts: object) -> Record:
    """Keys that a later version adds are passed over."""
    values = data | parts
    return record(**{name: values[name] for name in record.__annotations__ if name in values})


@dataclass(frozen=True)
class SharedCounts:
    wavefronts: int
    conflicts: int


@dataclass(frozen=True)
class GlobalCounts:
    load_requests: int
    load_sectors: int
    store_requests: int
    store_sectors: int


@dataclass(frozen=True)
class Occupancy:
    registers: int
    percent: float
    limiter: str


@dataclass(frozen=True)
class Line:
    file: str
    line: int
    shared_wavefronts: int
    shared_conflicts: int
    global_sectors: int
    accuracy: Literal["exact", "estimate", "not-counted"]


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    seconds: float
    warp_instructions: int
    lanes_per_instruction: float
    shared: SharedCounts
    global_: GlobalCounts
    occupancy: Occupancy
    lines: list[Line]
    analysed: bool = True
    completed: bool = True


@dataclass(frozen=True)
class Finding:
    kind: str
    launch: int | None
    file: str
    line: int
    message: str
    advice: str
    cause: str = ""
    accepted: str = ""


def _launch(data: dict[str, Any]) -> Launch:
    return _load(
        Launch,
        data,
        grid=tuple(data["grid"]),
        block=tuple(data["block"]),
        shared=_load(SharedCounts, data["shared"]),
        global_=_load(GlobalCounts, data["global"]),
        occupancy=_load(Occupancy, data["occupancy"]),
        lines=[_load(Line, line) for line in data["lines"]],
    )


@dataclass(frozen=True)
class Report:
    """One run. print() gives the terminal report, and a notebook shows the HTML one."""

    exit_code: int
    launches: list[Launch]
    findings: list[Finding]
    json: dict[str, Any] = field(repr=False)  # all of it, as --json writes it
    stdout: str = field(default="", repr=False)  # the program's
    stderr: str = field(default="", repr=False)  # the program's, then the terminal report
    html: str = field(default="", repr=False)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Report":
        findings = [_load(Finding, finding) for finding in data["findings"]]
        return cls(data["exit_code"], [_launch(launch) for launch in data["launches"]], findings, data)

    def __str__(self) -> str:
        return self.stderr.strip("\n") or repr(self)

    def _repr_html_(self) -> str | None:
        frame = '<iframe sandbox="allow-scripts" style="width: 100%; height: 44rem; border: 0" srcdoc="{}"></iframe>'
        return frame.format(html.escape(self.html)) if self.html else None
