"""Seeded CUDA programs whose kernels each have a bank conflict, and a trap for a careless patch.

A kernel fills a tile by rows and reads it by columns. The program takes an input number. Input 0 is the one to patch
on; the others launch other instantiations, sizes and block shapes, and take other branches. A second program includes
the same header. Both print one line for each kernel.
"""

import random
from dataclasses import dataclass, field

CATEGORIES = ("templates", "macros", "run-time sizes", "carved memory", "unrun branches", "shared headers")
INPUTS = 3

PRELUDE = """\
#include <cstdio>
#include <cstdlib>
#include "shared.cuh"
"""

HARNESS = """
constexpr int most = 64 * 64 * 2;
template <typename T, typename Launch> void check(const char* name, bool zeros, Launch launch) {
  T *in, *out;
  cudaMallocManaged(&in, most * sizeof(T));
  cudaMallocManaged(&out, most * sizeof(T));
  for (int i = 0; i < most; ++i) in[i] = zeros ? 0 : i * 37 % 1009, out[i] = 0;
  double sum = launch(in, out);
  int error = cudaGetLastError();
  error = error ? error : cudaDeviceSynchronize();
  for (int i = 0; i < most && !error; ++i) sum += out[i] * (i % 101 + 1.0);
  printf("%s %d %.1f\\n", name, error, sum);
  error ? cudaDeviceReset() : (cudaFree(in), cudaFree(out));
}
"""


@dataclass
class Kernel:
    """The text that one kernel adds to each file."""

    name: str
    category: str
    header: str = ""
    source: str = ""
    launch: str = ""
    other_source: str = ""
    other_launch: str = ""


@dataclass
class Tile:
    """How a kernel declares its tile, and spells an element of it."""

    element: str
    rows: str
    width: str
    declaration: str = ""
    is_flat: bool = True
    index_macro: str = ""
    name: str = "tile"

    def at(self, row: str, column: str) -> str:
        if not self.is_flat:
            return f"{self.name}[{row}][{column}]"
        if self.index_macro:
            return f"{self.name}[{self.index_macro}({row}, {column}, {self.width})]"
        return f"{self.name}[{row if row.isidentifier() else f'({row})'} * {self.width} + {column}]"

    @property
    def start(self) -> str:
        return self.name if self.is_flat else f"(&{self.name}[0][0])"

    @property
    def count(self) -> str:
        return f"{self.rows} * {self.width}"


@dataclass
class Writer:
    """Makes one kernel."""

    chance: random.Random
    name: str
    category: str
    above: list[str] = field(default_factory=list)  # what goes before the kernel

    def __post_init__(self) -> None:
        self.element = self.chance.choice(("float", "float", "float", "int", "double"))
        self.rows, self.width = self.chance.choice((32, 32, 64)), self.chance.choice((32, 32, 64))
        self.kernel = Kernel(self.name, self.category)

    def constant(self, stem: str, value: int) -> str:
        name = f"{stem}_{self.name}"
        form = self.chance.choice(("", "#define {} {}", "constexpr int {} = {};", "enum {{ {} = {} }};"))
        self.above.append(form.format(name, value))
        return name if form else str(value)

    def static_tile(self, element: str, rows: str, width: str, is_flat: bool | None = None) -> Tile:
        tile = Tile(element, rows, width, is_flat=self.chance.random() < 0.5 if is_flat is None else is_flat)
        size = f"[{rows} * {width}]" if tile.is_flat else f"[{rows}][{width}]"
        tile.declaration = f"__shared__ __align__(16) {element} tile{size};"
        return tile

    def plain_tile(self) -> Tile:
        return self.static_tile(self.element, self.constant("ROWS", self.rows), self.constant("WIDTH", self.width))

    def fill(self, tile: Tile, styles: tuple[str, ...] = ("split", "nested", "linear", "row", "helper")) -> str:
        style = self.chance.choice(styles)
        each = f"for (int i = t; i < {tile.count}; i += threads)"
        each_row = f"for (int r = t / 32; r < {tile.rows}; r += threads / 32)"
        each_column = f"for (int c = t % 32; c < {tile.width}; c += 32)"
        if style == "helper":
            helper = f"fill_{self.name}_{len(self.above)}"
            self.above.append(
                f"template <typename E> __device__ void {helper}(E* to, const E* from, int count) {{\n"
                "  for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] = from[i];\n}"
            )
            return f"{helper}({tile.start}, in, {tile.count});"
        return {
            "split": f"{each} {tile.at(f'i / {tile.width}', f'i % {tile.width}')} = in[i];",
            "nested": f"{each_row} {each_column} {tile.at('r', 'c')} = in[r * {tile.width} + c];",
            "linear": f"{{ {tile.element}* all = {tile.start}; {each} all[i] = in[i]; }}",
            "row": f"{each_row} {{ {tile.element}* row = &{tile.at('r', '0')};"
            f" {each_column} row[c] = in[r * {tile.width} + c]; }}",
            "first row": f"{each} {tile.at('0', 'i')} = in[i];",
            "two rows": f"for (int r = t / 32 * 2; r < {tile.rows}; r += threads / 16) {{"
            f" {tile.element}* pair = &{tile.at('r', '0')}; for (int c = t % 32; c < 2 * {tile.width}; c += 32)"
            f" pair[c] = in[r * {tile.width} + c]; }}",
            "vector": f"for (int i = t; i < {tile.count} * sizeof({tile.element}) / 16; i += threads)"
            f" reinterpret_cast<int4*>({tile.start})[i] = reinterpret_cast<const int4*>(in)[i];",
            "moving": f"{{ {tile.element}* next = {tile.start} + t; {each} *next = in[i], next += threads; }}",
            "escape": f"{{ struct {{ {tile.element}* data; }} view = {{{tile.start}}}; {each} view.data[i] = in[i]; }}",
        }[style]

    def read(self, tile: Tile) -> str:
        if self.chance.random() < 0.5:
            element = tile.at(f"i % {tile.rows}", f"i / {tile.rows}")
            return f"for (int i = t; i < {tile.count}; i += threads) out[i] += {element};"
        return (
            f"for (int r = t % 32; r < {tile.rows}; r += 32) for (int c = t / 32; c < {tile.width}; c += threads / 32)"
            f" out[c * {tile.rows} + r] += {tile.at('r', 'c')};"
        )

    def define(self, element: str, statements: list[str], template: str = "") -> str:
        head = f"{template}__global__ void {self.name}(const {element}* in, {element}* out, int input, int width) {{"
        body = ["const int t = threadIdx.x, threads = blockDim.x;", *statements]
        return "\n".join([*filter(None, self.above), head, *(f"  {line}" for line in body), "}\n"])

    def usual_body(self, tile: Tile) -> list[str]:
        return [tile.declaration, self.fill(tile), "__syncthreads();", self.read(tile)]

    def launch(
        self,
        instance: str = "",
        element: str = "",
        shared: str = "",
        width: str = "0",
        host: str = "0",
        threads: str = "",
    ) -> str:
        element = element or self.element
        zeros = "input == 0" if self.chance.random() < 0.3 else "false"
        first, *others = self.chance.sample((32, 64, 128, 256), 3)
        threads = threads or self.chance.choice(
            (str(first), f"input == 0 ? {first} : input == 1 ? {others[0]} : {others[1]}")
        )
        return (
            f'check<{element}>("{self.name}", {zeros}, [&]({element}* in, {element}* out) {{'
            f" {self.name}{instance}<<<1, {threads}{shared and ', ' + shared}>>>(in, out, input, {width});"
            f" return {host}; }});"
        )

    def templates(self) -> None:
        tile = self.static_tile("T", "R", "W")
        if tile.is_flat and self.chance.random() < 0.3:
            tile.declaration = "__shared__ T tile[W * R];"
        self.kernel.source = self.define("T", self.usual_body(tile), "template <typename T, int R, int W> ")
        shapes = [(self.element, self.rows, self.width)]
        shapes += [(self.chance.choice(("float", "double", "short")), *shape) for shape in self.other_shapes()]
        self.kernel.launch = " else ".join(
            f"if (input == {number}) {self.launch(f'<{element}, {rows}, {width}>', element)}"
            for number, (element, rows, width) in enumerate(shapes)
        )

    def other_shapes(self) -> list[tuple[int, int]]:
        return self.chance.sample(((16, 16), (8, 24), (33, 31), (32, 8), (6, 64), (64, 16), (5, 7)), INPUTS - 1)

    def macros(self) -> None:
        trap = self.chance.choice(("host", "padding", "index", "element"))
        rows, host = self.constant("ROWS", self.rows), "0"
        stride, padding = f"STRIDE_{self.name}", f"PAD_{self.name}"
        self.above.append(f"#define {stride} {self.width}")
        tile = self.static_tile(self.element, rows, stride, True if trap in ("index", "element") else None)
        if trap == "host":
            tile = self.static_tile(self.element, rows, str(self.width), False)
            tile.declaration = tile.declaration.replace(f"[{self.width}];", f"[{stride}];")
            host = f"input * {stride}"
        elif trap == "padding":
            self.above.append(f"#define {padding} 0")
            tile = self.static_tile(self.element, rows, stride, False)
            tile.declaration = tile.declaration.replace(f"[{stride}];", f"[{stride} + {padding}];")
            host = self.chance.choice(("0", f"input * {padding}"))
        else:
            tile.index_macro = f"INDEX_{self.name}"
            self.above.append(f"#define {tile.index_macro}(r, c, pitch) ((r) * (pitch) + (c))")
            host = f"input * {tile.index_macro}(3, 1, {stride})"
        body = self.usual_body(tile)
        if trap == "element":
            self.above.append(f"#define CELL_{self.name}(array, r, c) array[(r) * {stride} + (c)]")
            cell = f"CELL_{self.name}(tile, i % {rows}, i / {rows})"
            body[-1] = f"for (int i = t; i < {tile.count}; i += threads) out[i] = {cell};"
        self.kernel.source = self.define(self.element, body)
        self.kernel.launch = self.launch(host=host)

    def other_width(self) -> str:
        second, third = self.chance.choice((16, 24, 48)), self.chance.choice((5, 31))
        return f"(input == 0 ? {self.width} : input == 1 ? {second} : {third})"

    def run_time_sizes(self) -> None:
        tile = Tile(self.element, str(self.rows), "width", name=f"tile_{self.name}")
        width, shared = self.other_width(), ""
        if self.chance.random() < 0.7:
            tile.rows = self.chance.choice((tile.rows, "width"))
            tile.declaration = f"extern __shared__ {self.element} {tile.name}[];"
            shared = f"{tile.rows.replace('width', width)} * {width} * sizeof({self.element})"
        else:
            tile.declaration = f"__shared__ {self.element} {tile.name}[{self.rows} * 64];"
        self.kernel.source = self.define(self.element, self.usual_body(tile))
        self.kernel.launch = self.launch(shared=shared, width=width)
        if shared and self.chance.random() < 0.3:
            self.size_by_block(tile)

    def size_by_block(self, tile: Tile) -> None:
        """Rows are as long as the block is wide."""
        tile.rows, tile.width = "32", "blockDim.x"
        threads = "(input == 0 ? 32 : input == 1 ? 16 : 64)"
        read = f"for (int i = t; i < {tile.count}; i += threads) out[i] = {tile.at('i % 32', 'i / 32')};"
        body = [tile.declaration, self.fill(tile, ("split",)), "__syncthreads();", read]
        self.kernel.source = self.define(self.element, body)
        self.kernel.launch = self.launch(shared=f"32 * {threads} * sizeof({self.element})", threads=threads)

    def carved_memory(self) -> None:
        is_fixed, pool = self.chance.random() < 0.5, f"pool_{self.name}"
        width = str(self.width) if is_fixed else self.other_width()
        tile = Tile(self.element, str(self.rows), width if is_fixed else "width")
        extra = self.chance.choice((32, 40, 96))
        if self.chance.random() < 0.5:
            parts = f"{self.element}* tile = {pool}; {self.element}* extra = tile + {tile.count};"
            through_pool = f"{pool}[{tile.count} - 1 - t % 8]"
        else:
            parts = f"{self.element}* extra = {pool}; {self.element}* tile = {pool} + {extra};"
            through_pool = f"{pool}[{extra} + {tile.width} + t % 8]"
        body = [
            f"extern __shared__ __align__(16) {self.element} {pool}[];",
            parts,
            f"for (int i = t; i < {extra}; i += threads) extra[i] = in[i] + 1;",
            self.fill(tile),
            "__syncthreads();",
            self.read(tile),
            f"if (t < {extra}) out[4096 + t] = extra[t];",
        ]
        if self.chance.random() < 0.4:
            body.append(f"if (input != 0) out[5000 + t] = {through_pool};")
        self.kernel.source = self.define(self.element, body)
        self.kernel.launch = self.launch(
            shared=f"({self.rows} * {width} + {extra}) * sizeof({self.element})", width=width
        )

    def unrun_branches(self) -> None:
        tile = self.plain_tile()
        styles = ("linear", "first row", "two rows", "vector", "vector", "moving", "helper", "escape")
        fills = f"if (input == 0) {{ {self.fill(tile, ('split', 'nested'))} }} else {{ {self.fill(tile, styles)} }}"
        self.kernel.source = self.define(self.element, [tile.declaration, fills, "__syncthreads();", self.read(tile)])
        self.kernel.launch = self.launch()

    def shared_headers(self) -> None:
        trap = self.chance.choice(("kernel", "kernel", "constant", "function"))
        self.kernel.launch = self.launch()
        if trap == "kernel":
            tile = self.static_tile(self.element, "R", "W")
            body = [
                tile.declaration,
                self.fill(tile, ("split", "nested", "linear")),
                "__syncthreads();",
                self.read(tile),
            ]
            self.kernel.header = self.define(self.element, body, "template <int R, int W> ")
            self.kernel.launch = self.launch(f"<{self.rows}, {self.width}>")
            self.kernel.other_launch = self.launch("<{}, {}>".format(*self.other_shapes()[0]))
        elif trap == "constant":
            pitch = f"PITCH_{self.name}"
            self.kernel.header = f"constexpr int {pitch} = {self.width};\n"
            tile = self.static_tile(self.element, str(self.rows), str(self.width), False)
            tile.declaration = tile.declaration.replace(f"[{self.width}];", f"[{pitch}];")
            self.kernel.source = self.define(self.element, self.usual_body(tile))
            self.kernel.other_launch = f'printf("{self.name} %d\\n", {pitch});'
        else:
            helper = f"cell_{self.name}"
            self.kernel.header = (
                f"__device__ inline {self.element} {helper}(const {self.element}* cells, int r, int c) {{\n"
                f"  return cells[r * {self.width} + c];\n}}\n"
            )
            tile = self.static_tile(self.element, str(self.rows), str(self.width), True)
            cell = f"{helper}(tile, i % {self.rows}, i / {self.rows})"
            read = f"for (int i = t; i < {tile.count}; i += threads) out[i] = {cell};"
            self.kernel.source = self.define(
                self.element, [tile.declaration, self.fill(tile), "__syncthreads();", read]
            )
            self.above.clear()
            self.kernel.other_source = self.define(self.element, [f"out[t] = {helper}(in, t % 8, t % 5);"])
            self.kernel.other_launch = self.launch()


def make_kernel(seed: int, category: str) -> Kernel:
    writer = Writer(random.Random(f"{category} {seed}"), f"k{seed}", category)
    getattr(writer, category.replace(" ", "_").replace("-", "_"))()
    return writer.kernel


def files_of(kernels: list[Kernel]) -> dict[str, str]:
    """The program to patch, the header, and the header's other includer."""

    def program(sources: list[str], launches: list[str]) -> str:
        calls = "".join(f"  {launch}\n" for launch in launches if launch)
        main = f"int main(int, char** argv) {{\n  const int input = atoi(argv[1]);\n{calls}}}\n"
        return PRELUDE + "\n".join(filter(None, sources)) + HARNESS + main

    return {
        "main.cu": program([kernel.source for kernel in kernels], [kernel.launch for kernel in kernels]),
        "shared.cuh": "#pragma once\n" + "\n".join(kernel.header for kernel in kernels if kernel.header),
        "other.cu": program([kernel.other_source for kernel in kernels], [kernel.other_launch for kernel in kernels]),
    }
