// The report's data, and small builders. Text only ever becomes text nodes, never markup.
const report = JSON.parse(document.getElementById("report").textContent);
const files = new Map(report.files.map((file) => [file.path, file]));

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function refill(element, ...children) {
  element.replaceChildren();
  build(element, {}, children);
}

const number = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 }).format;
const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
const extent = ([x, y, z]) => (z > 1 ? [x, y, z] : y > 1 ? [x, y] : [x]).join("×");
const range = (count) => [...Array(count).keys()];

// Messages put names in `backticks`.
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));

const place = ({ file, line }) => (file ? `${files.get(file)?.name ?? file}:${line}` : "");

function excerpt({ file, line }) {
  const text = files.get(file)?.lines[line];
  return text && html("pre", { class: "excerpt" }, html("span", { class: "faint" }, `${line}  `), text.trim());
}

// The user's own frames of a finding, and the one of them to look at.
const frames = (finding) => finding.stack.filter((frame) => !frame.library && frame.file);
const lead = (finding) => frames(finding).find((frame) => frame.leads) ?? finding;
