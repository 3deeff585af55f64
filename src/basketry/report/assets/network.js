// The best matching rules as a network: items are boxes, and each rule is a dot between them.

const NAME_WIDTH = 120;
const NAME_LINES = 3;
const LINE_HEIGHT = 13;
const NETWORK_HEIGHT = 470;
const SHORT_RULE = 3; // Longer rules make a tangle, and are drawn only if there are no others.
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `11px ${getComputedStyle(document.body).fontFamily}`;
const textWidth = (text) => ruler.measureText(text).width;

/** A name in a few short lines, broken at spaces where it has them. */
function wrapped(name) {
  const lines = [];
  let rest = [...name];
  while (rest.length && lines.length < NAME_LINES) {
    let fits = 1;
    while (fits < rest.length && textWidth(rest.slice(0, fits + 1).join("")) <= NAME_WIDTH) fits++;
    const space = fits < rest.length ? rest.lastIndexOf(" ", fits) : -1;
    lines.push(rest.slice(0, space > 0 ? space : fits).join(""));
    rest = rest.slice(space > 0 ? space + 1 : fits);
  }
  if (rest.length) lines[NAME_LINES - 1] += "…";
  return lines;
}

/** The best short rules that each bring in an item or join two parts, up to a number of items. */
function linkingRules(mostItems) {
  const partOf = new Map();
  const chosen = [];
  const isShort = (rule) => state.table.length[rule] <= SHORT_RULE;
  const short = state.matching.filter(isShort);
  for (const rule of short.length ? short : state.matching) {
    const items = itemsOf(state.table, rule);
    const parts = new Set(items.map((item) => partOf.get(item) ?? -1 - item));
    if (parts.size === 1) continue;
    if (chosen.length && partOf.size + items.filter((item) => !partOf.has(item)).length > mostItems)
      break;
    for (const [item, part] of partOf) if (parts.has(part)) partOf.set(item, rule);
    for (const item of items) partOf.set(item, rule);
    chosen.push(rule);
  }
  return chosen;
}

const wrappedNames = [];

function networkOf(rules) {
  const { table } = state;
  const items = new Map();
  const boxOf = (node) => {
    if (!items.has(node)) {
      const lines = (wrappedNames[node] ??= wrapped(DATA.labels[node]));
      const [w, h] = [Math.max(...lines.map(textWidth)) + 14, lines.length * LINE_HEIGHT + 8];
      items.set(node, { node, lines, w, h, next: [] });
    }
    return items.get(node);
  };
  const most = extent(rules.map((rule) => table.count[rule]))[1];
  const hubs = rules.map((rule) => {
    const size = 9 + 10 * Math.sqrt(table.count[rule] / most);
    const hub = { rule, w: size, h: size, next: itemsOf(table, rule).map(boxOf) };
    for (const box of hub.next) box.next.push(hub);
    return hub;
  });
  return { items: [...items.values()], hubs };
}

function drawNetwork() {
  const width = byId("network").clientWidth - 4;
  let rules = linkingRules(Math.max(10, width / 24)),
    network,
    height;
  for (; ; rules = rules.slice(0, -1)) {
    network = networkOf(rules);
    height = layOut([...network.items, ...network.hubs], width);
    if (height <= NETWORK_HEIGHT || rules.length === 1) break;
  }
  const head = shape(
    "marker",
    {
      id: "head",
      viewBox: "0 0 6 6",
      refX: 6,
      refY: 3,
      markerWidth: 6,
      markerHeight: 6,
      orient: "auto",
    },
    shape("path", { d: "M0 0L6 3L0 6z", fill: "#6d8084" }),
  );
  byId("network").replaceChildren(
    shape(
      "svg",
      { viewBox: `-2 -2 ${width + 4} ${height + 4}` },
      head,
      network.hubs.map(links),
      network.items.map(itemBox),
      network.hubs.map(ruleDot),
    ),
  );
  const subset =
    rules.length < state.matching.length
      ? `${whole(rules.length)} of ${counted(state.matching.length, "rule")}: the best short ones that each add a link. `
      : "";
  byId("network-note").textContent = rules.length
    ? `${subset}A dot is a rule, larger for more baskets and darker for more lift. Click a dot or an item.`
    : "No rule matches.";
}

function links(hub) {
  return hub.next.map((box) => {
    const [dx, dy] = [hub.x - box.x, hub.y - box.y];
    const edge = Math.min(box.w / 2 / Math.abs(dx), box.h / 2 / Math.abs(dy));
    const isRight = state.table.rhs[hub.rule].includes(box.node);
    const ends = { x1: hub.x, y1: hub.y, x2: box.x + dx * edge, y2: box.y + dy * edge };
    return shape("line", { ...ends, "marker-end": isRight && "url(#head)" });
  });
}

function itemBox({ node, lines, x, y, w, h }) {
  const line = (text, at) =>
    shape("text", { x, y: y + (at - (lines.length - 1) / 2) * LINE_HEIGHT }, text);
  return shape(
    "g",
    { class: state.picks.has(node) && "picked", onclick: () => togglePick(node) },
    shape("title", {}, DATA.labels[node]),
    shape("rect", { x: x - w / 2, y: y - h / 2, width: w, height: h, rx: 6 }),
    lines.map(line),
  );
}

function ruleDot({ rule, x, y, w }) {
  const { table } = state;
  return shape("circle", {
    cx: x,
    cy: y,
    r: w / 2,
    fill: liftColour(table, table.lift[rule]),
    onpointermove: (event) => showRuleTip(event, table, rule),
    onpointerleave: hideTip,
    onclick: () => showDetail(table, rule),
  });
}
