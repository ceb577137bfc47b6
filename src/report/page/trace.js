// What `bankshot trace --html` writes: the element, maps of the arrays that it was made from, and the way back.
//
// A map has `rows`, `columns` and `rectangles` of [row, column, height, width]. A step has its `depth` in a tree, and
// starts a `branch` if the step before it draws on several.
const MAP_SIZE = 200;

function arrayMap({ role, declaration, elements, rows, columns, rectangles }) {
  const longer = Math.max(rows, columns);
  const side = (extent) => Math.max(18, (MAP_SIZE * extent) / longer);
  const [width, height] = [side(columns), side(rows)];
  // However large the array, an element stays in sight.
  const span = (start, length, count, size) => [Math.min((start * size) / count, size - 3), Math.max(3, (length * size) / count)];
  const mark = ([row, column, tall, wide]) => {
    const [[x, across], [y, down]] = [span(column, wide, columns, width), span(row, tall, rows, height)];
    return svg("rect", { x, y, width: across, height: down, class: role });
  };
  return html("figure", { class: "map" }, html("figcaption", {}, html("code", {}, elements), html("br"), html("span", { class: "faint" }, declaration)),
    svg("svg", { viewBox: `0 0 ${MAP_SIZE} ${height}`, role: "img", "aria-label": elements },
      svg("rect", { class: "frame", width, height }), rectangles.map(mark)));
}

function stepTree(steps) {
  const lists = [html("ol", { class: "steps" })];
  for (const step of steps) {
    if (step.branch) {
      lists.length = step.depth;
      lists.push(html("ol", { class: "steps" }));
      lists.at(-2).append(html("li", { class: "branch" }, lists.at(-1)));
    }
    lists.at(-1).append(html("li", { class: `step ${step.kind}` },
      html("div", {}, html("code", { class: "faint" }, step.place), " ", step.deed),
      step.formula && html("div", { class: "good" }, `The first is ${step.formula}`),
      step.code && html("pre", { class: "faint" }, step.code)));
  }
  return lists[0];
}

const traceSection = (trace) => html("section", { id: "trace" },
  html("div", { class: "card" }, html("p", { class: "summary" }, html("code", {}, trace.element), ` ${trace.summary}`),
    trace.shapes && html("p", {}, trace.shapes),
    trace.notes.map((note) => html("p", { class: "slow" }, prose(note))),
    html("div", { class: "maps" }, trace.maps.map(arrayMap))),
  html("h2", {}, "The way back"), html("div", { class: "card" }, stepTree(trace.steps)));
