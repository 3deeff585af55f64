// The sliders, the item picker, the levels, and the chips that show what is picked.

const PICKER_ROWS = 60;
const SIDE_NAMES = { any: "either side", lhs: "on the left", rhs: "on the right" };

/** Round values that rise by a constant factor across a column, after a stop for "any". */
function stopsAcross(values, rounded) {
  const [low, high] = extent(values);
  const stops = range(61).map((step) => rounded(low * (high / low) ** (step / 60)));
  return [0, ...new Set(stops.filter((stop) => stop > low && stop <= high))];
}

function drawSliders() {
  const { table } = state;
  const round = (value) => Number(value.toPrecision(2));
  const longest = extent(table.length)[1];
  const sliders = [
    ["count", "Baskets, at least", stopsAcross(table.count, (n) => Math.round(round(n))), whole],
    ["confidence", "Confidence, at least", range(101).map((n) => n / 100), percent],
    ["lift", "Lift, at least", stopsAcross(table.lift, round), (lift) => `${twoDigits(lift)}×`],
    ["length", "Items in a rule, at most", [...range(longest).slice(2), Infinity], whole],
  ];
  byId("sliders").replaceChildren(...sliders.filter(([, , stops]) => stops.length > 1).map(slider));
}

function slider([key, name, stops, format]) {
  const text = (limit) => (limit > 0 && limit < Infinity ? format(limit) : "any");
  const output = element("output", {}, text(state.limits[key]));
  const oninput = (event) => {
    state.limits[key] = stops[event.target.value];
    output.textContent = text(state.limits[key]);
    event.target.setAttribute("aria-valuetext", output.textContent);
    refreshSoon();
  };
  const value = stops.indexOf(state.limits[key]);
  const input = { id: `limit-${key}`, type: "range", max: stops.length - 1, value, oninput };
  return element("label", { for: input.id }, name, output, element("input", input));
}

function togglePick(node) {
  if (!state.picks.delete(node)) state.picks.set(node, "any");
  refresh();
}

/** For each node, the matching rules that hold it or an item under it. */
function rulesByNode() {
  const tally = new Int32Array(LINEAGES.length);
  const lastRule = new Int32Array(LINEAGES.length).fill(-1);
  for (const rule of state.matching) {
    for (const item of itemsOf(state.table, rule)) {
      for (const node of LINEAGES[item]) {
        if (lastRule[node] !== rule) tally[node]++;
        lastRule[node] = rule;
      }
    }
  }
  return tally;
}

function drawPicker() {
  const tally = rulesByNode();
  const isListed = state.words.length
    ? (node) => state.words.some((word) => FOLDED[node].includes(word))
    : (node) => DATA.parents[node] === state.openGroup;
  const nodes = range(tally.length)
    .filter((node) => (tally[node] || state.picks.has(node)) && isListed(node))
    .sort((a, b) => state.picks.has(b) - state.picks.has(a) || tally[b] - tally[a]);
  const most = extent(nodes.map((node) => tally[node]))[1];
  const parents = new Set(DATA.parents.filter((_, node) => tally[node]));
  const focused = document.activeElement.id;
  const row = (node) =>
    element(
      "li",
      { style: `--share:${tally[node] / most}` },
      element(
        "label",
        {},
        element("input", {
          id: `pick-${node}`,
          type: "checkbox",
          checked: state.picks.has(node),
          onchange: () => togglePick(node),
        }),
        element("bdi", {}, DATA.labels[node]),
        element("small", {}, whole(tally[node])),
      ),
      parents.has(node) &&
        !state.words.length &&
        element(
          "button",
          { "aria-label": `Open ${DATA.labels[node]}`, onclick: () => openGroup(node) },
          "›",
        ),
    );
  byId("picker").replaceChildren(...nodes.slice(0, PICKER_ROWS).map(row));
  if (focused.startsWith("pick-")) byId(focused)?.focus();
  byId("picker-note").textContent =
    nodes.length > PICKER_ROWS
      ? `The first ${PICKER_ROWS} of ${whole(nodes.length)}. Search for others.`
      : nodes.length
        ? ""
        : "Nothing here is in a matching rule.";
  drawCrumbs();
}

function openGroup(node) {
  state.openGroup = node;
  drawPicker();
}

function drawCrumbs() {
  const isInside = state.openGroup >= 0 && !state.words.length;
  const path = isInside ? [-1, ...[...LINEAGES[state.openGroup]].reverse()] : [];
  const crumb = (node) =>
    node === state.openGroup
      ? [element("bdi", {}, DATA.labels[node])]
      : [
          element(
            "button",
            { class: "link", onclick: () => openGroup(node) },
            DATA.labels[node] ?? "All",
          ),
          " › ",
        ];
  byId("crumbs").replaceChildren(...path.flatMap(crumb));
}

function drawStatus() {
  const { table, matching, picks, within } = state;
  const level = (one) =>
    element(
      "button",
      {
        "aria-pressed": String(one === table),
        onclick: () => showTable(one, { picks, within, words: state.words }),
      },
      one.level,
    );
  byId("levels").replaceChildren(...TABLES.map(level));
  byId("levels").hidden = TABLES.length === 1;
  const all = counted(table.count.length, "rule");
  const isAll = matching.length === table.count.length;
  byId("matched").textContent = isAll ? all : `${whole(matching.length)} of ${all}`;
  byId("remark").textContent = table.remark;
  byId("reset").hidden = isAll && !picks.size && !within;
  const chips = [...picks].map(([node, side]) =>
    chip(DATA.labels[node], () => picks.delete(node), sideChoice(node, side)),
  );
  if (within) {
    chips.push(
      chip(SIDES.map((side) => sideText(within[side])).join(" → "), () => (state.within = null)),
    );
  }
  byId("chips").replaceChildren(...chips);
}

function chip(text, remove, choice) {
  const onclick = () => {
    remove();
    refresh();
  };
  return element(
    "span",
    { class: "chip" },
    element("bdi", {}, text),
    choice,
    element("button", { class: "link", "aria-label": `Remove ${text}`, onclick }, "✕"),
  );
}

function sideChoice(node, side) {
  const onchange = (event) => {
    state.picks.set(node, event.target.value);
    refresh();
  };
  const option = ([value, name]) => element("option", { value, selected: value === side }, name);
  return element(
    "select",
    { "aria-label": "Side", onchange },
    Object.entries(SIDE_NAMES).map(option),
  );
}
