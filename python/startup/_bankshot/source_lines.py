"""CUDA C++ that was compiled from a string gets the lines that the string has in the user's files."""

import difflib
import json
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

# The report takes this for a library's file, and so shows the Python line that launched the kernel.
GENERATED = "<generated>"

_LIBRARIES = (sysconfig.get_path("stdlib"), os.path.dirname(__file__), "<frozen ")
_CUDA_SUFFIXES = (".cu", ".cuh")


def _users_files() -> Iterator[str]:
    """Those of the calls that led here, innermost first, then the other modules, then the CUDA files beside them."""
    names: list[object] = []
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
        names.append(frame.f_code.co_filename)
    names += [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    files = [
        name
        for name in dict.fromkeys(name for name in names if isinstance(name, str))
        if not name.startswith(_LIBRARIES) and "-packages/" not in name and not name.endswith(".so")
    ]
    yield from files
    for folder in dict.fromkeys(Path(name).parent for name in files):
        yield from (str(path) for suffix in _CUDA_SUFFIXES for path in sorted(folder.glob(f"*{suffix}")))


def _match(source: list[str], file: str) -> tuple[int, dict[int, int]]:
    """How many characters are alike, and the file's line for each line of the source that has one."""
    lines = [line.strip() for line in linecache.getlines(file)]
    alike = 0
    numbers: dict[int, int] = {}
    for kind, first, end, start, stop in difflib.SequenceMatcher(None, source, lines, autojunk=False).get_opcodes():
        if kind == "equal":
            alike += sum(map(len, source[first:end]))
        # Lines that differ between equal ones are those into which the program has put its values.
        if kind == "equal" or (end - first == stop - start and first > 0 and end < len(source)):
            numbers |= {first + offset + 1: start + offset + 1 for offset in range(end - first)}
        elif kind == "replace":
            for index in range(first, end):
                for close in difflib.get_close_matches(source[index], lines[start:stop], n=1, cutoff=0.7):
                    alike += len(source[index]) // 2
                    numbers[index + 1] = lines.index(close, start) + 1
    return alike, numbers


def _locate(source: str) -> tuple[str, dict[int, int]]:
    lines = [line.strip() for line in source.split("\n")]
    matches = [(*_match(lines, file), file) for file in _users_files()]
    alike, numbers, file = max(matches, key=lambda match: match[0], default=(0, {}, ""))
    return (file, numbers) if 3 * alike > sum(map(len, lines)) else (GENERATED, {})


def _holds(path: str, source: str) -> bool:
    return os.path.isfile(path) and Path(path).read_text("utf-8", "replace").split() == source.split()


def relocated(ptx: str, source: str, name: str, is_users: bool = True) -> str:
    """`ptx` was compiled from `source`, which the compiler knew as `name`."""
    files = _files_of(ptx)
    named = [index for index, path in files.items() if Path(path).name == Path(name).name]
    saved = [index for index, path in files.items() if _holds(path, source)]  # perhaps to a temporary file
    if named == saved:
        return ptx
    return _moved(ptx, (named or saved)[0], *(_locate(source) if is_users else (GENERATED, {})))


def with_origins(ptx: str) -> str:
    """Helion writes a Triton kernel to a file, with `# src[name.py:12]` above what it has made of each line."""
    for index, path in _files_of(ptx).items():
        name, numbers, origin, is_in_comment = "", {}, 0, False
        for number, line in enumerate(linecache.getlines(path), 1):
            comment = re.match(r"\s*# src\[(.+?):(\d+)", line)
            if comment and not is_in_comment:
                name = name or comment[1]
                origin = int(comment[2]) if comment[1] == name else 0
            is_in_comment = bool(comment)
            if origin:
                numbers[number] = origin
        if name and (file := next((file for file in _users_files() if Path(file).name == name), None)):
            first = min(numbers)  # the kernel's own `def` comes before any comment
            return _moved(ptx, index, file, dict.fromkeys(range(first), numbers[first]) | numbers)
    return ptx


def with_originals(ptx: str) -> str:
    """torch.compile copies a Triton kernel of the user's to a file of its own, below a header."""
    for index, path in _files_of(ptx).items():
        header, decorator, rest = "".join(linecache.getlines(path)).partition("@triton.jit")
        if "triton_heuristics.user_autotune(" in header:
            return _moved(ptx, index, *_locate("\n" * header.count("\n") + decorator + rest))
    return ptx


def _files_of(ptx: str) -> dict[int, str]:
    return {int(index): path for index, path in re.findall(r'^\s*\.file\s+(\d+)\s+"(.*)"', ptx, re.MULTILINE)}


def _moved(ptx: str, own: int, file: str, numbers: dict[int, int]) -> str:
    """The lines of the file with the index `own` become those `numbers` of `file`."""
    elsewhere = max(_files_of(ptx)) + 1

    def move(place: re.Match[str]) -> str:
        line = int(place[2])
        return f"{place[1]} {own} {numbers[line]}" if line in numbers else f"{place[1]} {elsewhere} {line}"

    ptx = re.sub(rf"(\.loc|inlined_at)\s+{own}\s+(\d+)", move, ptx)
    declarations = f'.file {own} "{file}"\n.file {elsewhere} "{GENERATED}"'
    return re.sub(rf'\.file\s+{own}\s+".*', lambda _: declarations, ptx, count=1)


def as_generated(ptx: str, name: str) -> str:
    """`ptx` was compiled from C++ that a compiler wrote to `name`, with line directives for what is the user's."""
    return re.sub(
        rf'(\.file\s+\d+\s+)"(.*/)?{re.escape(Path(name).name)}"', lambda file: f'{file[1]}"{GENERATED}"', ptx
    )


def with_line_directives(source: str) -> str:
    """For a compiler whose PTX does not pass through here."""
    file, numbers = _locate(source)
    lines, expected, continued = [], None, False
    for number, line in enumerate(source.split("\n"), 1):
        place = (file, numbers[number]) if number in numbers else (GENERATED, number)
        if place != expected and not continued:
            lines.append(f"#line {place[1]} {json.dumps(place[0], ensure_ascii=False)}")
            expected = place
        lines.append(line)
        expected, continued = expected and (expected[0], expected[1] + 1), line.endswith("\\")
    return "\n".join(lines)
