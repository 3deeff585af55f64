// The matching rules, grouped by an item on their left and an item on their right.

const MATRIX_ROWS = 12;

/** The nodes on a side of the rules, those in most rules first. */
function commonest(rules, side) {
  const tally = new Map();
  for (const rule of rules) {
    for (const node of state.table[side][rule]) tally.set(node, (tally.get(node) ?? 0) + 1);
  }
  return [...tally.keys()].sort((a, b) => tally.get(b) - tally.get(a));
}

function drawMatrix() {
  const { table, matching } = state;
  const lefts = commonest(matching, "lhs");
  const holding = (rules, side, nodes) =>
    rules.filter((rule) => table[side][rule].some((n) => nodes.includes(n)));
  const inRows = holding(matching, "lhs", lefts.slice(0, MATRIX_ROWS));
  const room = Math.max(5, Math.floor((byId("matrix").clientWidth - 250) / 48));
  const columns = commonest(inRows, "rhs").slice(0, room);
  const reachColumns = new Set(commonest(holding(inRows, "rhs", columns), "lhs"));
  const rows = lefts.slice(0, MATRIX_ROWS).filter((node) => reachColumns.has(node));
  const cells = new Map(rows.map((row) => [row, new Map(columns.map((column) => [column, []]))]));
  for (const rule of inRows) {
    for (const left of table.lhs[rule]) {
      for (const right of table.rhs[rule]) cells.get(left)?.get(right)?.push(table.lift[rule]);
    }
  }
  const most = extent(rows.flatMap((row) => columns.map((c) => cells.get(row).get(c).length)))[1];
  const name = (node) =>
    element("th", { title: DATA.labels[node] }, element("bdi", {}, DATA.labels[node]));
  const cell = (left, right) =>
    element("td", {}, matrixDot(left, right, cells.get(left).get(right), most));
  const corner = element("th", { class: "note" }, rows.length > 0 && "With this ↓ also that →");
  byId("matrix").replaceChildren(
    element(
      "table",
      {},
      element("thead", {}, element("tr", {}, corner, columns.map(name))),
      element(
        "tbody",
        {},
        rows.map((row) =>
          element(
            "tr",
            {},
            name(row),
            columns.map((c) => cell(row, c)),
          ),
        ),
      ),
    ),
  );
  const rights = commonest(matching, "rhs").length;
  const subset =
    rows.length < lefts.length || columns.length < rights
      ? `The items in most rules: ${rows.length} of ${whole(lefts.length)} on the left, ${columns.length} of ${whole(rights)} on the right. `
      : "";
  byId("matrix-note").textContent = rows.length
    ? `${subset}A dot is larger for more rules, and darker for a higher median lift. Click one to see its rules.`
    : "No rule matches.";
}

function matrixDot(left, right, lifts, most) {
  if (!lifts.length) return null;
  const sorted = Float64Array.from(lifts).sort();
  const median = (sorted[(lifts.length - 1) >> 1] + sorted[lifts.length >> 1]) / 2;
  const size = 8 + 16 * Math.sqrt(lifts.length / most);
  return element("button", {
    style: `width:${size}px;height:${size}px;background:${liftColour(state.table, median)}`,
    title: `${sideText([left, right], " → ")}: ${counted(lifts.length, "rule")}, median lift ${times(median)}`,
    onclick() {
      state.picks.set(left, "lhs").set(right, "rhs");
      refresh();
      byId("explore").scrollIntoView();
    },
  });
}
