// Lanes against the 32 banks. Each row is a wavefront: words that share a bank stack up, and wait their turn.
const BANKS = 32;
const BANK_BYTES = 4;
const CELL = { width: 17, height: 13, left: 20, top: 14 };

const lanesIn = (mask) => range(32).filter((lane) => (mask >>> lane) & 1);

// For each bank, its distinct words, each with the lanes that touch it.
function stacksOf(picture, mask) {
  const stacks = range(BANKS).map(() => new Map());
  for (const lane of lanesIn(mask)) {
    const first = Math.floor(picture.address[lane] / BANK_BYTES);
    for (const step of range(Math.ceil(picture.width / BANK_BYTES))) {
      const stack = stacks[(first + step) % BANKS];
      stack.set(first + step, [...(stack.get(first + step) ?? []), lane]);
    }
  }
  return stacks.map((stack) => [...stack.values()]);
}

const depthOf = (stacks) => Math.max(...stacks.map((stack) => stack.length));
const phaseOf = (picture, lane) => picture.phases.find((mask) => (mask >>> lane) & 1) ?? picture.phases[0];

function bankGrid(stacks, choose) {
  const depth = depthOf(stacks);
  const x = (bank) => CELL.left + bank * CELL.width;
  const y = (row) => CELL.top + row * CELL.height;
  const box = (bank, row, style = "") =>
    svg("rect", { x: x(bank), y: y(row), width: CELL.width - 1, height: CELL.height - 1, rx: 2, class: style });
  const label = (left, top, text) => svg("text", { x: left + CELL.width / 2 - 0.5, y: top + CELL.height - 4 }, text);
  const cell = (bank, row) => {
    const lanes = stacks[bank][row];
    if (!lanes) return box(bank, row, "empty");
    const style = stacks[bank].length > 1 ? "word bad" : "word good";
    const word = svg("g", { class: style, onpointerenter: () => choose(lanes[0]) }, box(bank, row),
      label(x(bank), y(row), lanes.length > 1 ? `${lanes[0]}+` : lanes[0]));
    return Object.assign(word, { lanes });
  };
  return svg("svg", { viewBox: `0 0 ${x(BANKS)} ${y(depth)}`, role: "img", "aria-label": counted(depth, "wavefront") },
    range(BANKS).map((bank) => label(x(bank), 0, bank)),
    range(depth).map((row) => [label(0, y(row), row + 1), range(BANKS).map((bank) => cell(bank, row))]));
}

function describeLane(picture, lane) {
  const mask = phaseOf(picture, lane);
  if (!((mask >>> lane) & 1)) return `Lane ${lane} is inactive.`;
  const bank = Math.floor(picture.address[lane] / BANK_BYTES) % BANKS;
  const last = bank + Math.ceil(picture.width / BANK_BYTES) - 1;
  const others = stacksOf(picture, mask)[bank].length - 1;
  const element = picture.elements[lane] ? `\`${picture.elements[lane]}\`` : `byte ${picture.address[lane]}`;
  const company = others ? `with ${counted(others, "other word")}` : "alone";
  return prose(`Lane ${lane} touches ${element} in ${last > bank ? `banks ${bank}–${last}` : `bank ${bank}`}, ${company}.`);
}

// One layout. Its show(lane) draws that lane's phase and marks the lane.
function bankPanel(picture, tile, title, choose) {
  const total = picture.phases.reduce((sum, mask) => sum + depthOf(stacksOf(picture, mask)), 0);
  const grid = html("div");
  const reading = html("p", { "aria-live": "polite" });
  const heading = html("h3", {}, `${title} `, html("code", {}, picture.layout), " · ",
    html("span", { class: total > picture.phases.length ? "bad" : "good" }, counted(total, "wavefront")));
  const inTile = html("div", {}, tile && tileGrid(picture, tile, choose));
  let drawn;
  const show = (lane) => {
    if (drawn !== phaseOf(picture, lane)) {
      drawn = phaseOf(picture, lane);
      refill(grid, bankGrid(stacksOf(picture, drawn), choose));
    }
    for (const word of grid.querySelectorAll(".word")) word.classList.toggle("chosen", word.lanes.includes(lane));
    for (const mark of inTile.querySelectorAll(".lane")) {
      mark.classList.toggle("chosen", mark.lanes.includes(lane));
      mark.classList.toggle("later", !mark.lanes.some((any) => (drawn >>> any) & 1));
    }
    refill(reading, describeLane(picture, lane));
  };
  return { element: html("div", {}, heading, reading, inTile,
    html("p", { class: "faint" }, "Columns are banks, rows are wavefronts, numbers are lanes."), grid), show };
}

function bankPictures(pictures, tiles) {
  const { phases } = pictures[0];
  const slider = html("input", { type: "range", min: 0, max: 31, oninput: () => choose(slider.valueAsNumber) });
  const phaseButtons = phases.map((mask, index) =>
    html("button", { onclick: () => choose(lanesIn(mask)[0]) }, `Phase ${index + 1}`));
  const panels = pictures.map((picture, index) => bankPanel(picture, tiles[index], index ? "After" : "Now", choose));
  function choose(lane) {
    slider.value = lane;
    phaseButtons.forEach((button, index) => button.setAttribute("aria-pressed", phases[index] === phaseOf(pictures[0], lane)));
    for (const panel of panels) panel.show(lane);
  }
  choose(lanesIn(phases[0])[0]);
  return html("div", { class: "banks" },
    html("div", { class: "controls" }, html("label", {}, "Lane", slider), phases.length > 1 && phaseButtons),
    html("div", { class: "columns" }, panels.map((panel) => panel.element)));
}
