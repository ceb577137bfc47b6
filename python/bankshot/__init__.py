"""Bankshot: analyse CUDA kernels on the CPU, and call fast ones on the GPU."""

from ._analyze import Analysis, analyze
from ._arrays import add, matmul, transpose
from ._report import Finding, Frame, GlobalCounts, Launch, Line, Occupancy, Report, SharedCounts, Time
from ._run import BankshotError, run

__all__ = [
    "Analysis",
    "BankshotError",
    "Finding",
    "Frame",
    "GlobalCounts",
    "Launch",
    "Line",
    "Occupancy",
    "Report",
    "SharedCounts",
    "Time",
    "add",
    "analyze",
    "matmul",
    "run",
    "transpose",
]
