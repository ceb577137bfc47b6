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
class Time:
    """The predicted duration on the device; 0 when there is no prediction."""

    microseconds: float = 0.0
    bound: str = "unknown"
    caveat: str = ""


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
    time: Time = Time()


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str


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
    severity: Literal["error", "warning", "note"] | None = None  # a report of version 0.1 has none
    stack: tuple[Frame, ...] = ()  # innermost first
    saves_microseconds: float | None = None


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
        time=_load(Time, data.get("time", {})),
    )


def _finding(data: dict[str, Any]) -> Finding:
    return _load(Finding, data, stack=tuple(_load(Frame, frame) for frame in data.get("stack", [])))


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
        findings = [_finding(finding) for finding in data["findings"]]
        return cls(data["exit_code"], [_launch(launch) for launch in data["launches"]], findings, data)

    @property
    def unchecked(self) -> list[str]:
        """What did not run, or ran unchecked. Only if this is empty does no finding mean that there is none."""
        return [gap["message"] for gap in self.json.get("unchecked", [])]

    def __str__(self) -> str:
        return self.stderr.strip("\n") or repr(self)

    def _repr_html_(self) -> str | None:
        frame = '<iframe sandbox="allow-scripts" style="width: 100%; height: 44rem; border: 0" srcdoc="{}"></iframe>'
        return frame.format(html.escape(self.html)) if self.html else None
