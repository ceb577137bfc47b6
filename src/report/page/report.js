// The page: the verdict, the findings in their order of importance, the notes, and the launches. Or a trace.
const launches = report.launches?.length ? launchesSection() : null;

function findingBody(finding) {
  const visit = () => {
    launches.select(finding.launch);
    launches.details.focus();
  };
  return [
    excerpt(finding),
    frames(finding).slice(1).map((frame) => [html("p", { class: "faint" }, "called from ", html("code", {}, place(frame))), excerpt(frame)]),
    html("p", {}, prose(finding.cause)),
    finding.related.map((related) => [html("p", {}, html("code", {}, place(related)), " ", prose(related.message)), excerpt(related)]),
    finding.advice && html("p", {}, html("strong", { class: "good" }, "Fix: "), prose(finding.advice)),
    finding.accepted && html("p", {}, html("strong", {}, "Accepted: "), finding.accepted),
    finding.launch !== null && html("p", {}, html("button", { class: "link", onclick: visit }, `Launch ${finding.launch}`),
      finding.count > 1 && ` and ${number(finding.count - 1)} more`),
    finding.pictures.length > 0 && bankPictures(finding.pictures, finding.tiles ?? []),
    finding.request && sectorPicture(finding.request),
  ];
}

// The body is built when the card is first opened.
function findingCard(finding, open) {
  const body = html("div");
  const fill = () => body.hasChildNodes() || refill(body, findingBody(finding));
  if (open) fill();
  const style = finding.accepted ? "faint" : finding.severity === "error" ? "bad" : "slow";
  return html("details", { class: "card", open: open && "", ontoggle: fill },
    html("summary", {}, html("code", {}, place(lead(finding))), html("span", { class: `kind ${style}` }, finding.kind.replaceAll("-", " ")),
      prose(finding.message), finding.kernel && html("span", { class: "faint" }, " in ", html("code", {}, finding.kernel))),
    body);
}

function verdict() {
  if (report.error) return html("strong", { class: "bad" }, prose(report.error));
  const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
  return report.tallies.map(({ style, text }, index) => [index > 0 && ", ", html("strong", { class: style }, index ? text : capitalised(text))]);
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

const heading = (title, ...line) => html("header", {}, html("div", {}, html("h1", {}, title), html("p", {}, line)),
  html("button", { onclick: switchTheme }, "Light / dark"));

function showRun() {
  const pictured = report.findings.find((finding) => finding.pictures.length);
  build(document.body, {}, [
    heading(report.program, verdict(), html("span", { class: "faint" },
      ` · ${counted(report.launches.length, "launch", "launches")} as ${report.device} ${report.architecture} · Bankshot ${report.version}`)),
    html("main", {},
      report.unchecked.length > 0 && html("section", { class: "card", id: "unchecked" },
        html("strong", { class: "slow" }, "Incomplete"), html("ul", {}, report.unchecked.map((clause) => html("li", {}, prose(clause))))),
      report.findings.length > 0 && html("section", { id: "findings" }, html("h2", {}, "Findings"),
        report.findings.map((finding, rank) => findingCard(finding, rank === 0 || finding === pictured))),
      report.remarks.length > 0 && html("section", { class: "card" }, report.remarks.map((remark) => html("p", {}, prose(remark)))),
      launches?.element),
  ]);
  launches?.select(report.findings[0]?.launch ?? 0);
}

function showTrace(trace) {
  build(document.body, {}, [
    heading(`${trace.element} = ${trace.value}`, prose(trace.origin), html("span", { class: "faint" }, ` · ${report.program} · Bankshot ${report.version}`)),
    html("main", {}, traceSection(trace)),
  ]);
}

document.title = `${report.program} · Bankshot`;
if (report.trace) showTrace(report.trace);
else showRun();
