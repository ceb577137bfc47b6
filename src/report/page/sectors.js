// One request to global memory: a row for each 128-byte line that it touches, and a box for each sector that it moves.
const SECTOR_BYTES = 32;
const LINE_BYTES = 128;
const SECTOR = { byte: 4.2, height: 15, left: 74, top: 14, gap: 6 };

function sectorPicture({ width, lanes }) {
  const distinct = (size) => [...new Set(lanes.map(([, offset]) => Math.floor(offset / size)))].sort((a, b) => a - b);
  const [lines, sectors] = [distinct(LINE_BYTES), distinct(SECTOR_BYTES)];
  const used = distinct(width).length * width;
  const x = (offset) => SECTOR.left + (offset % LINE_BYTES) * SECTOR.byte + Math.floor((offset % LINE_BYTES) / SECTOR_BYTES) * SECTOR.gap;
  const y = (offset) => SECTOR.top + lines.indexOf(Math.floor(offset / LINE_BYTES)) * SECTOR.height;
  const box = (offset, bytes, style) =>
    svg("rect", { x: x(offset), y: y(offset), width: bytes * SECTOR.byte - 1, height: SECTOR.height - 2, rx: 2, class: style });
  const label = (left, top, text) => svg("text", { x: left, y: top + SECTOR.height - 5 }, text);
  const sector = (start) => box(start, SECTOR_BYTES, sectors.includes(start / SECTOR_BYTES) ? "wasted" : "empty");
  const firstLanes = [...new Map([...lanes].reverse().map(([lane, offset]) => [offset, lane]))];
  const caption = `${counted(sectors.length, "sector")} moved, ${Math.ceil(used / SECTOR_BYTES)} needed`;
  return html("div", { class: "sectors" }, html("h3", {}, `One request: ${caption}`),
    html("p", { class: "faint" }, `Each row is a 128-byte line, by its offset in the array. The lanes use ${number(used)} of ` +
      `${number(sectors.length * SECTOR_BYTES)} bytes; the red ones are moved for nothing.`),
    svg("svg", { viewBox: `0 0 ${x(LINE_BYTES - 1) + SECTOR.byte} ${SECTOR.top + lines.length * SECTOR.height}`, role: "img", "aria-label": caption },
      range(4).map((index) => label(x(index * SECTOR_BYTES + SECTOR_BYTES / 2), 0, `sector ${index}`)),
      lines.map((line) => [label(SECTOR.left / 2, y(line * LINE_BYTES), number(line * LINE_BYTES)),
        range(4).map((index) => sector(line * LINE_BYTES + index * SECTOR_BYTES))]),
      firstLanes.map(([offset, lane]) => svg("g", { class: "word good" }, svg("title", {}, `Lane ${lane}, byte ${number(offset)}`),
        box(offset, width), width >= 4 && label(x(offset) + (width * SECTOR.byte) / 2, y(offset), lane)))));
}
