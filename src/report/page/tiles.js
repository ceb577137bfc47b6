// A tile as it lies in shared memory: a square for each 4-byte word, coloured by its bank, with the lanes on it.
const TILE = { cell: 15, left: 26, stagedLeft: 46, rows: 34, words: 68 };

const bankColour = (bank) => `hsl(${(bank * 360) / BANKS} 75% ${bank % 2 ? 62 : 50}%)`;

// Of a long tile, the rows that the access touches, and as many after them as there is room for.
function rowsToDraw(touched, count) {
  const rows = new Set(touched);
  const first = Math.min(...touched);
  for (let row = first; row < count && rows.size < TILE.rows; row++) rows.add(row);
  for (let row = first - 1; row >= 0 && rows.size < TILE.rows; row--) rows.add(row);
  return [...rows].sort((a, b) => a - b);
}

// In a tile of several stages, the subscripts of the rows that the lanes are on: "[1][0]". Otherwise nothing.
function stagedRows(picture, rowOf) {
  const names = new Map();
  for (const lane of picture.phases.flatMap(lanesIn)) {
    const name = /(\[\d+\])(?:\.[^[]+)?(\[\d+\])\[\d+\]$/.exec(picture.elements[lane] ?? "")?.slice(1).join("");
    if (!name || (names.get(rowOf(lane)) ?? name) !== name) return null;
    names.set(rowOf(lane), name);
  }
  return new Set(names.values()).size === names.size ? names : null;
}

function tileGrid(picture, tile, choose) {
  // Rows that are no whole words, or too wide to draw, give way to rows of one word from each bank.
  const hasRows = tile.row_bytes > 0 && tile.row_bytes % BANK_BYTES === 0 && tile.row_bytes / BANK_BYTES <= TILE.words;
  const width = hasRows ? tile.row_bytes / BANK_BYTES : BANKS;
  const origin = Math.floor(tile.address / BANK_BYTES);
  const lanesOn = new Map();
  for (const lane of picture.phases.flatMap(lanesIn)) {
    for (const step of range(Math.ceil(picture.width / BANK_BYTES))) {
      const word = Math.floor(picture.address[lane] / BANK_BYTES) + step - origin;
      lanesOn.set(word, [...(lanesOn.get(word) ?? []), lane]);
    }
  }
  const words = Math.ceil(tile.bytes / BANK_BYTES);
  const rows = rowsToDraw([...lanesOn.keys()].map((word) => Math.floor(word / width)), Math.ceil(words / width));
  const staged = hasRows && stagedRows(picture, (lane) => Math.floor((picture.address[lane] - tile.address) / tile.row_bytes));
  const left = staged ? TILE.stagedLeft : TILE.left;
  const square = (word, x, y) => {
    const lanes = lanesOn.get(word);
    const box = svg("rect", { x, y, width: TILE.cell - 1, height: TILE.cell - 1, rx: 2, fill: bankColour((origin + word) % BANKS) });
    if (!lanes) return box;
    const mark = svg("g", { class: "lane", onpointerenter: () => choose(lanes[0]) }, box,
      svg("text", { x: x + TILE.cell / 2 - 0.5, y: y + TILE.cell - 4.5 }, lanes[0]));
    return Object.assign(mark, { lanes });
  };
  const drawRow = (row, index) => [
    svg("text", { x: left / 2, y: (index + 1) * TILE.cell - 4.5 }, staged ? (staged.get(row) ?? "") : row),
    range(Math.min(width, words - row * width)).map((column) => square(row * width + column, left + column * TILE.cell, index * TILE.cell)),
  ];
  const caption = hasRows ? `The tile, in rows of ${number(tile.row_bytes)} bytes` : "The tile, 128 bytes to a row";
  return [
    html("p", { class: "faint" }, `${caption}. Each bank has a colour, so lanes on one colour wait for each other.`),
    svg("svg", { class: "tile", viewBox: `0 0 ${left + Math.max(width, BANKS + 2) * TILE.cell} ${rows.length * TILE.cell}`, role: "img", "aria-label": caption },
      rows.map(drawRow)),
  ];
}
