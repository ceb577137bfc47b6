"""One kernel on NumPy arrays. harness.cu is the program that launches it."""

import hashlib
import operator
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ._report import Report
from ._run import PathLike, ptx_kernels, run

if TYPE_CHECKING:  # NumPy is imported on first use, so that the command line starts quickly
    from numpy.typing import NDArray

HARNESS = Path(__file__).with_name("harness.cu")


class Analysis(NamedTuple):
    outputs: list[Any]  # each array or tensor among the arguments, as the kernel left it
    report: Report


class Parameter(NamedTuple):
    """A kernel's parameter. `kind` is NumPy's letter; "b" is untyped bits, as in PTX, and "V" anything else."""

    kind: str
    size: int
    pointer: bool  # then kind and size are those of what it points to

    def __str__(self) -> str:
        number = {"i": "int", "u": "uint", "f": "float", "b": "bits"}.get(self.kind)
        name = f"{number}{8 * self.size}" if number else f"a {self.size}-byte value"
        return "a pointer" if self.pointer and not number else f"a pointer to {name}" if self.pointer else name


def _prepare_ptx(path: Path, kernel: str, folder: Path) -> tuple[list[Parameter], list[str]]:
    (folder / "kernel.ptx").write_text(path.read_text("utf-8-sig", "replace"), "utf-8")
    kernels = ptx_kernels(folder / "kernel.ptx")
    if kernel not in kernels:
        raise ValueError(f"the PTX has no kernel {kernel}; it has {', '.join(kernels) or 'none'}")
    kinds = {"b": "b", "u": "u", "s": "i", "f": "f"}
    return [Parameter(kinds.get(one["type"][:1], "V"), one["bytes"], pointer=False) for one in kernels[kernel]], []


def _prepare_cuda(path: Path, kernel: str, options: Sequence[str]) -> tuple[list[Parameter], list[str]]:
    flags = [f"-DBANKSHOT_KERNEL={kernel}", f'-DBANKSHOT_SOURCE="{os.path.abspath(path)}"']
    signature = run(HARNESS, options=[*options, *flags]).stdout
    found = re.findall(r"^parameter (\w) (\d+) ([01])$", signature, re.MULTILINE)
    return [Parameter(kind, int(size), pointer == "1") for kind, size, pointer in found], flags


def _check_array(array: "NDArray[Any]", parameter: Parameter) -> None:
    fits = parameter.kind == "V" or (array.dtype.kind, array.itemsize) == (parameter.kind, parameter.size)
    if not (parameter.pointer and fits) or array.dtype.hasobject:
        raise TypeError(f"it is an array of {array.dtype}")


def _value_bytes(value: Any, parameter: Parameter) -> bytes:
    import numpy as np

    if parameter.pointer:
        if value is not None:
            raise TypeError(f"it is {type(value).__name__}, not an array, a tensor or None")
        return bytes(8)
    if parameter.kind == "f" or (parameter.kind == "b" and isinstance(value, float | np.floating)):
        return np.array(float(value), f"f{parameter.size}").tobytes()
    if parameter.kind != "V":
        number = operator.index(value)
        return number.to_bytes(parameter.size, "little", signed=parameter.kind == "i" or number < 0)
    data = value if isinstance(value, bytes) else np.asarray(value).tobytes()
    if len(data) != parameter.size:
        raise TypeError(f"it has {len(data)} bytes")
    return data


def _is_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def _array_of(tensor: Any) -> "NDArray[Any]":
    """NumPy lacks bfloat16 and the 8-bit floats, so those go as their bits."""
    torch = sys.modules["torch"]
    values = tensor.detach().cpu()
    if values.is_floating_point() and values.dtype not in (torch.float16, torch.float32, torch.float64):
        values = values.view(getattr(torch, f"uint{8 * values.element_size()}"))
    array: NDArray[Any] = values.numpy(force=True)
    return array


def _like(given: Any, array: "NDArray[Any]") -> Any:
    return sys.modules["torch"].from_numpy(array).view(given.dtype).to(given.device) if _is_tensor(given) else array


def _saved(text: str, otherwise: Path) -> Path:
    """At a path that only the text decides, so that what is compiled from it is found in the cache the next time."""
    name = "source.ptx" if re.search(r"^\s*\.version\s", text, re.MULTILINE) else "source.cu"
    (otherwise / name).write_text(text, "utf-8")
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    cache = Path(os.environ.get("BANKSHOT_CACHE") or Path(home, "bankshot")).absolute()
    path = cache / "sources" / hashlib.sha256(text.encode()).hexdigest()[:32] / name
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
            file.write(text)
        os.replace(file.name, path)
    except OSError:
        return otherwise / name
    return path


def _extent(value: int | Sequence[int]) -> list[int]:
    sizes = [operator.index(size) for size in (value if isinstance(value, Sequence) else [value])]
    if not 1 <= len(sizes) <= 3 or not all(0 <= size < 2**32 for size in sizes):
        raise ValueError(f"a grid or a block is one to three sizes, not {value}")
    return [*sizes, 1, 1][:3]


def analyze(
    source: PathLike,
    kernel: str,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    args: Sequence[Any] = (),
    *,
    shared_bytes: int = 0,
    options: Sequence[str] = (),
) -> Analysis:
    """Launches one kernel on the CPU, and returns its outputs and its report.

    `source` is a .cu or .ptx file, or the text of one. `kernel` is a C++ name like "gemm<float, 32>", or a PTX entry.
    A NumPy array or a PyTorch tensor in `args` is copied to the device in C order and is itself left alone; None is a
    null pointer; numbers are converted to the parameter's type; a struct is bytes or a NumPy scalar. `options` are
    those of run().
    """
    import numpy as np

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if isinstance(source, str) and "{" in source and not source.endswith((".cu", ".cuh", ".ptx")):
            path = _saved(source, otherwise=folder)
        else:
            path = Path(source).resolve(strict=True)
        is_ptx = path.suffix == ".ptx"
        parameters, flags = _prepare_ptx(path, kernel, folder) if is_ptx else _prepare_cuda(path, kernel, options)
        if len(args) != len(parameters):
            raise TypeError(f"{kernel} takes {len(parameters)} arguments, not {len(args)}")

        words, arrays = [], []
        for index, (given, parameter) in enumerate(zip(args, parameters)):
            value = _array_of(given) if _is_tensor(given) else given
            is_array = isinstance(value, np.ndarray)
            if is_ptx and (is_array or value is None) and parameter.size == 8 and parameter.kind in "iub":
                parameter = Parameter("V", 0, pointer=True)
            file = folder / f"array-{id(given)}" if is_array else folder / f"value-{index}"
            try:
                if is_array:
                    _check_array(value, parameter)
                    arrays.append((given, value, file))
                data = (
                    value.astype(value.dtype.newbyteorder("=")).tobytes()
                    if is_array
                    else _value_bytes(value, parameter)
                )
            except (TypeError, OverflowError) as error:
                raise TypeError(f"argument {index} of {kernel} must be {parameter}: {error}") from None
            file.write_bytes(data)
            words.append(file.name)

        launch = [folder, kernel, *_extent(grid), *_extent(block), shared_bytes, *words]
        report = run(HARNESS, args=launch, options=[*options, *flags])
        outputs = [
            _like(given, np.fromfile(file, value.dtype.newbyteorder("=")).reshape(value.shape))
            for given, value, file in arrays
        ]
        return Analysis(outputs, report)
