// The table of launches, a page at a time, and the details of the chosen one.
const PAGE_ROWS = 15;

const sectorsOf = (record) => record.global.load_sectors + record.global.store_sectors;
const isSampled = (record) => record.completed && record.blocks_run > 0 && record.blocks_run < record.grid.reduce((a, b) => a * b);
const isEstimate = (record) => isSampled(record) || record.lines.some((line) => line.accuracy === "estimate");
const figure = (record, value) => (record.analysed ? (isEstimate(record) ? "~" : "") + number(value) : "–");
const facts = (pairs) => html("dl", {}, pairs.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
const headings = (texts, textColumns) =>
  html("tr", {}, texts.map((text, index) => html("th", { class: textColumns.includes(index) && "text" }, text)));

function countsPanel(record, seconds) {
  const traffic = (way) => `${figure(record, record.global[`${way}_sectors`])} sectors in ` +
    `${figure(record, record.global[`${way}_requests`])} requests`;
  return html("div", {}, html("h3", {}, "Counts"), facts([
    ["Wavefronts", `${figure(record, record.shared.wavefronts)} (${figure(record, record.shared.conflicts)} conflicts)`],
    ["Loads", traffic("load")],
    ["Stores", traffic("store")],
    ["Instructions", `${number(record.warp_instructions)} (${number(record.lanes_per_instruction)} lanes each)`],
    ...(record.time.microseconds > 0 ? [["Predicted", `~${number(record.time.microseconds)} µs, bound by ${record.time.bound}` +
      (record.time.caveat && `; ${record.time.caveat}`)]] : []),
    ["On the CPU", `${seconds} s${record.completed ? "" : ", cut short"}`],
  ]));
}

function occupancyPanel({ occupancy }) {
  const { percent, ...rest } = occupancy;
  return html("div", {}, html("h3", {}, `Occupancy ${number(percent)}%`),
    html("meter", { max: 100, value: percent, "aria-label": "Occupancy" }),
    facts(Object.entries(rest).filter(([, value]) => value !== "" && typeof value !== "object").map(([key, value]) =>
      [key[0].toUpperCase() + key.slice(1).replaceAll("_", " "), typeof value === "number" ? number(value) : String(value)])));
}

function workPanel({ balance }) {
  const work = [...balance.multiprocessor_work, ...Array(balance.idle_multiprocessors).fill(0)];
  const most = Math.max(0, ...work);
  if (!most) return null;
  const height = work.length / 4;
  const caption = `${work.filter(Boolean).length} of ${work.length} busy; mean load ` +
    `${number((100 * work.reduce((a, b) => a + b)) / work.length / most)}%`;
  const bar = (amount, index) => svg("rect",
    { class: "bar", x: index, y: height * (1 - amount / most), width: 0.8, height: (height * amount) / most },
    svg("title", {}, `SM ${index}: ${counted(amount, "warp instruction")}`));
  return html("div", {}, html("h3", {}, "Work per SM ", html("span", { class: "faint" }, "(estimate)")),
    svg("svg", { viewBox: `0 0 ${work.length} ${height}`, role: "img", "aria-label": caption },
      svg("rect", { class: "empty", width: work.length, height }), work.map(bar)),
    html("p", { class: "faint" }, caption));
}

function unitsPanel({ time }) {
  const unit = ({ unit: name, percent }) =>
    [name, html("span", { class: "load" }, html("meter", { max: 100, value: percent, "aria-label": name }), `${Math.round(percent)}%`)];
  return time.units.length > 0 && html("div", { class: "units" },
    html("h3", {}, "How busy each unit is ", html("span", { class: "faint" }, "(predicted)")), facts(time.units.map(unit)));
}

function launchDetails(index) {
  const [recordIndex, seconds] = report.launches[index];
  const record = report.records[recordIndex];
  const heading = html("h3", {}, `Launch ${index}: `, html("code", {}, record.kernel));
  if (!record.analysed) return [heading, html("p", {}, "It was not counted, because of --kernel or --launches.")];
  const paths = new Set([...record.lines, ...record.calls, ...record.time.lines, ...record.findings.map(lead)].map((item) => item.file).filter(Boolean));
  return [
    heading,
    html("div", { class: "columns" }, countsPanel(record, seconds), unitsPanel(record), occupancyPanel(record), workPanel(record)),
    [...paths].map((path) => sourcePanel(record, path)),
    estimatesNote(record),
    !record.detailed && html("p", { class: "faint" }, "This launch's lines are left out to keep the page small; --json has them."),
  ];
}

function launchesSection() {
  // A row is the first launch with some record, and how many had it.
  const distinct = report.records.map((record) => ({ record, first: -1, count: 0 }));
  report.launches.forEach(([record], index) => {
    if (distinct[record].count++ === 0) distinct[record].first = index;
  });
  const columns = [
    ["launch", (row) => -row.first], ["kernel"], ["times", (row) => row.count], ["grid"], ["block"],
    ["wavefronts", (row) => row.record.shared.wavefronts], ["conflicts", (row) => row.record.shared.conflicts],
    ["sectors", (row) => sectorsOf(row.record)], ["occupancy", (row) => -row.record.occupancy.percent],
  ];
  let rows = distinct;
  let order = columns[0][1];
  let page = 0;
  let chosen;

  const body = html("tbody");
  const details = html("div", { class: "card", id: "details", tabindex: -1 });
  const position = html("span", { class: "faint", "aria-live": "polite" });
  const turn = (step, text) => html("button", { onclick: () => showPage(page + step) }, text);
  const [previous, next] = [turn(-1, "Previous"), turn(1, "Next")];
  const filter = html("input", { type: "search", placeholder: "Filter by kernel", "aria-label": "Filter by kernel", oninput: arrange });
  const sorters = columns.map(([name, key]) =>
    key ? html("button", { class: "link", title: "Sort", onclick: () => arrange(order = key) }, name) : name);

  function tableRow(row) {
    const { record, first, count } = row;
    const cells = [number(count), extent(record.grid), extent(record.block), figure(record, record.shared.wavefronts),
      html("span", { class: record.shared.conflicts > 0 && "bad" }, figure(record, record.shared.conflicts)),
      figure(record, sectorsOf(record)), record.analysed ? `${number(record.occupancy.percent)}%` : "–"];
    const name = html("button", { class: "link name", title: record.kernel, onclick: () => select(first) }, html("code", {}, record.kernel));
    return Object.assign(html("tr", { "aria-current": row === chosen && "true" }, html("td", {}, first),
      html("td", { class: "text" }, name), cells.map((cell) => html("td", {}, cell))), { row });
  }
  function showPage(wanted) {
    page = wanted;
    const start = page * PAGE_ROWS;
    const shown = rows.slice(start, start + PAGE_ROWS);
    refill(body, shown.map(tableRow));
    position.textContent = shown.length ? `${number(start + 1)}–${number(start + shown.length)} of ${number(rows.length)}` : "none match";
    previous.disabled = page === 0;
    next.disabled = start + PAGE_ROWS >= rows.length;
  }
  function arrange() {
    const wanted = filter.value.toLowerCase();
    rows = distinct.filter((row) => row.record.kernel.toLowerCase().includes(wanted)).sort((a, b) => order(b) - order(a));
    showPage(0);
  }
  function select(index) {
    chosen = distinct[report.launches[index][0]];
    for (const line of body.children) line.setAttribute("aria-current", line.row === chosen);
    refill(details, launchDetails(index));
  }

  arrange();
  const element = html("section", {}, html("h2", {}, "Launches"),
    distinct.length > PAGE_ROWS && html("div", { class: "controls" }, filter, previous, next, position),
    html("div", { class: "card scroll" }, html("table", { id: "launches" }, html("thead", {}, headings(sorters, [1])), body)), details);
  return { element, details, select };
}
