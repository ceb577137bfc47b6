// A launch's source: the lines that have counts, time or findings, with what the page holds of those around them.
const COUNTS = ["shared_wavefronts", "shared_conflicts", "global_sectors"];

// By the bits of LineRecord::doubts.
const DOUBTS = [
  "only some of the blocks ran, and their counts were scaled up",
  "it is not known which machine instructions ptxas made of an access, so the PTX was counted",
  "the cost of an access depends on timing, as that of an atomic that retries does, or its rule is not exact",
  "the compiler's line table does not say which of several calls an access belongs to",
];
const doubtsOf = (lines) => DOUBTS.filter((_, bit) => lines.some((line) => (line.doubts >> bit) & 1));

function estimatesNote(record) {
  const doubts = doubtsOf([...record.lines, ...record.calls]);
  return doubts.length > 0 && html("p", { class: "faint estimates" }, `~ marks an estimate: ${doubts.join("; ")}.`);
}

function sourcePanel(record, path) {
  const byLine = (items) => new Map(items.filter((item) => item.file === path).map((item) => [item.line, item]));
  const [counts, calls, shares] = [record.lines, record.calls, record.time.lines].map(byLine);
  const findings = record.findings.filter((finding) => lead(finding).file === path);
  const text = files.get(path)?.lines ?? {};
  const most = COUNTS.map((key) => Math.max(1, ...[...record.lines, ...record.calls].map((line) => line[key])));
  const timed = record.time.lines.length > 0;

  const countCell = (line, key, index) => {
    if (!line?.[key]) return html("td");
    const estimated = line.accuracy === "estimate";
    return html("td", { class: key === "shared_conflicts" ? "heat bad" : "heat", style: `--share: ${(100 * line[key]) / most[index]}%`,
      title: estimated && `An estimate: ${doubtsOf([line]).join("; ")}` }, estimated && "~", number(line[key]));
  };
  const cells = (line, percent) => [
    timed && (percent > 0 ? html("td", { class: "heat time", style: `--share: ${percent}%` }, `${number(percent)}%`) : html("td")),
    COUNTS.map((key, index) => countCell(line, key, index))];
  const remark = (style, ...parts) =>
    html("tr", {}, html("td", { colspan: timed ? 5 : 4 }), html("td", { class: `text remark ${style}` }, parts));
  const rowsOf = (line) => [
    html("tr", {}, cells(counts.get(line), shares.get(line)?.percent), html("td", { class: "faint" }, line), html("td", { class: "text" }, text[line])),
    (calls.has(line) || shares.get(line)?.percent_in_calls > 0) && html("tr", {}, cells(calls.get(line), shares.get(line)?.percent_in_calls),
      html("td"), html("td", { class: "text remark faint" }, "↳ inside the functions that this line calls")),
    counts.get(line)?.accuracy === "not-counted" &&
      remark("faint", "↳ not all is counted: TMA, textures and other blocks' shared memory do not go through the lanes' banks and sectors"),
    findings.filter((finding) => lead(finding).line === line)
      .map((finding) => remark("slow", `↳ ${finding.kind}: `, prose(finding.message))),
  ].flat().filter(Boolean);

  const shown = new Set([...counts.keys(), ...calls.keys(), ...shares.keys(), ...findings.map((finding) => lead(finding).line)]);
  for (const annotated of [...shown]) {
    for (const step of [-1, 1]) for (let line = annotated + step; line in text && !shown.has(line); line += step) shown.add(line);
  }
  const rows = [...shown].sort((a, b) => a - b)
    .map((line, index) => [index > 0 && !shown.has(line - 1) && remark("faint", "⋯"), rowsOf(line)]);
  const titles = [...(timed ? ["time"] : []), "wavefronts", "conflicts", "sectors", "", files.get(path)?.name ?? path];
  return html("div", { class: "scroll", tabindex: 0 }, html("table", { class: "source" }, headings(titles, [titles.length - 1]), rows));
}
