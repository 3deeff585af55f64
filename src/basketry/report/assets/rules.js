// The data, the filters, and which rules pass them. A rule is a row number in a table, best first.
// A node is an item or a group.

const DATA = JSON.parse(byId("data").textContent);
const SIDES = ["lhs", "rhs"];
const RAMP = [
  [246, 200, 105],
  [88, 181, 155],
  [28, 122, 150],
  [45, 43, 110],
];

/** For each node: itself, its group, that group's group and so on. */
const LINEAGES = DATA.parents.map((_, node) => {
  const lineage = [];
  for (let at = node; at >= 0; at = DATA.parents[at]) lineage.push(at);
  return lineage;
});
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
const FOLDED = DATA.labels.map(folded);

function unpacked({ lengths, nodes }) {
  let end = 0;
  return lengths.map((length) => nodes.slice(end, (end += length)));
}

const TABLES = DATA.tables.map((given) => {
  const { count, lhs_count: left, rhs_count: right } = given;
  const [lhs, rhs] = SIDES.map((side) => unpacked(given[side]));
  const lift = count.map((both, rule) => (both * DATA.total) / (left[rule] * right[rule]));
  const parsed = (text) => Number(String(text).replace("inf", "Infinity"));
  return {
    ...given,
    lhs,
    rhs,
    lift,
    rank: count.map((_, rule) => rule + 1),
    length: lhs.map((side, rule) => side.length + rhs[rule].length),
    support: count.map((both) => both / DATA.total),
    confidence: count.map((both, rule) => both / left[rule]),
    extra: given.extra.map(([name, texts]) => [name, texts.map(parsed)]),
    liftRange: extent(lift),
  };
});

const noFilters = () => ({
  words: [],
  limits: { count: 0, confidence: 0, lift: 0, length: Infinity },
  picks: new Map(), // From a node to where it must stand: "lhs", "rhs" or "any".
  within: null, // The sides of a rule on another level.
});

const state = {
  ...noFilters(),
  table: TABLES.at(-1),
  matching: [],
  openGroup: -1,
  order: { key: "rank", descending: false },
  page: 0,
};

const related = (a, b) => LINEAGES[a].includes(b) || LINEAGES[b].includes(a);
const itemsOf = (table, rule) => table.lhs[rule].concat(table.rhs[rule]);
const sideText = (nodes, glue = ", ") => nodes.map((node) => DATA.labels[node]).join(glue);

function matchingRules(table, { words, limits, picks, within }) {
  // Each demand is a flag for every node, and the sides on which a flagged node must stand.
  const demands = [
    ...words.map((word) => [
      LINEAGES.map((up) => up.some((at) => FOLDED[at].includes(word))),
      "any",
    ]),
    ...[...picks].map(([pick, side]) => [LINEAGES.map((_, node) => related(node, pick)), side]),
  ];
  const meets = (rule, [flags, side]) =>
    (side !== "rhs" && table.lhs[rule].some((node) => flags[node])) ||
    (side !== "lhs" && table.rhs[rule].some((node) => flags[node]));
  const isWithin = (rule) =>
    SIDES.every((side) => table[side][rule].every((a) => within[side].some((b) => related(a, b))));
  return range(table.count.length).filter(
    (rule) =>
      table.count[rule] >= limits.count &&
      !(table.confidence[rule] < limits.confidence) &&
      !(table.lift[rule] < limits.lift) &&
      table.length[rule] <= limits.length &&
      demands.every((demand) => meets(rule, demand)) &&
      (!within || isWithin(rule)),
  );
}

function liftColour(table, lift) {
  const [low, high] = table.liftRange;
  const share = high > low ? Math.log(lift / low) / Math.log(high / low) : 0.5;
  const place = Math.min(Math.max(share || 0, 0), 0.9999) * (RAMP.length - 1);
  const [from, to] = RAMP.slice(Math.floor(place));
  return `rgb(${from.map((part, at) => Math.round(part + (to[at] - part) * (place % 1)))})`;
}

const pathText = (node) => sideText([...LINEAGES[node]].reverse(), " › ");

const itemTags = (nodes) =>
  nodes.map((node) => element("bdi", { class: "item", title: pathText(node) }, DATA.labels[node]));

const ruleTags = (table, rule) =>
  element(
    "span",
    { class: "rule" },
    element("span", { class: "lhs" }, itemTags(table.lhs[rule])),
    element(
      "span",
      { class: "then" },
      element("span", { class: "arrow" }, "→"),
      element("span", { class: "rhs" }, itemTags(table.rhs[rule])),
    ),
  );

function showRuleTip(event, table, rule) {
  const figures =
    `${counted(table.count[rule], "basket")} · confidence ` +
    `${percent(table.confidence[rule])} · lift ${times(table.lift[rule])}`;
  showTip(event, ruleTags(table, rule), element("p", { class: "note" }, figures));
}
