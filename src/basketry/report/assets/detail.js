// One rule in words: as a finding at the top of the page, and in full in a dialog.

function named(nodes) {
  const glue = (at) => (at === 0 ? "" : at === nodes.length - 1 ? " and " : ", ");
  return nodes.map((node, at) => [glue(at), element("bdi", {}, DATA.labels[node])]).flat();
}

function sentence(table, rule) {
  const [confidence, usual] = [table.confidence[rule], table.rhs_count[rule] / DATA.total];
  return element(
    "span",
    {},
    `Of the ${counted(table.lhs_count[rule], "basket")} with `,
    named(table.lhs[rule]),
    ", ",
    element("b", {}, percent(confidence)),
    " also hold ",
    named(table.rhs[rule]),
    `, against ${percent(usual)} of all baskets.`,
  );
}

function comparison(table, rule) {
  const bar = (name, share, colour) => [
    name,
    element("i", { style: `--share:${share};--bar:${colour}` }),
    element("b", {}, percent(share)),
  ];
  return element(
    "span",
    { class: "evidence" },
    element(
      "span",
      { class: "compare note" },
      bar("These baskets", table.confidence[rule], "var(--accent)"),
      bar("All baskets", table.rhs_count[rule] / DATA.total, "#9aabae"),
    ),
    element("span", { class: "times" }, times(table.lift[rule]), element("small", {}, "as likely")),
  );
}

function drawFindings() {
  const table = TABLES.at(-1);
  const card = (rule) =>
    element(
      "button",
      { class: "card", onclick: () => showDetail(table, rule) },
      ruleTags(table, rule),
      sentence(table, rule),
      comparison(table, rule),
    );
  byId("findings").replaceChildren(...DATA.findings.map(card));
}

function fourfold(table, rule) {
  const [both, left, right] = [table.count[rule], table.lhs_count[rule], table.rhs_count[rule]];
  const heads = (nodes) => [
    element("th", {}, "With ", named(nodes)),
    element("th", {}, "Other baskets"),
    element("th", {}, "All"),
  ];
  const totals = [
    [both, left],
    [right - both, DATA.total - left],
    [right, DATA.total],
  ];
  const row = (head, at) => {
    const [holding, all] = totals[at];
    return element(
      "tr",
      {},
      head,
      [holding, all - holding, all].map((n) => element("td", {}, whole(n))),
    );
  };
  return element(
    "table",
    { class: "fourfold" },
    element("tr", {}, element("th", {}, ""), heads(table.rhs[rule])),
    heads(table.lhs[rule]).map(row),
  );
}

/** Buttons to the rules that lie under or above this one: on other levels, or in its own table. */
function drillButtons(table, rule) {
  const within = { lhs: table.lhs[rule], rhs: table.rhs[rule] };
  return TABLES.filter((other) => other !== table || DATA.mixesLevels).map((other) => {
    const found = matchingRules(other, { ...noFilters(), within }).length;
    const way = TABLES.indexOf(other) > TABLES.indexOf(table) ? "Drill down" : "Roll up";
    const name = other === table ? "With the rules above and below it" : `${way} to ${other.level}`;
    const onclick = () => {
      byId("detail").close();
      showTable(other, { within });
      byId("explore").scrollIntoView();
    };
    return element("button", { disabled: !found, onclick }, `${name}: ${counted(found, "rule")}`);
  });
}

function showDetail(table, rule) {
  const dialog = byId("detail");
  const expected = (table.lhs_count[rule] * table.rhs_count[rule]) / DATA.total;
  const figures = columnsOf(table)
    .slice(4)
    .map(({ name, values, format }) => `${name} ${format(values[rule])}`);
  const paths = itemsOf(table, rule)
    .filter((node) => DATA.parents[node] >= 0)
    .map(pathText);
  dialog.replaceChildren(
    element(
      "div",
      {},
      element(
        "div",
        { class: "heading" },
        ruleTags(table, rule),
        element("button", { onclick: () => dialog.close() }, "Close"),
      ),
      sentence(table, rule),
      comparison(table, rule),
      fourfold(table, rule),
      element(
        "p",
        {},
        `Both sides are in ${counted(table.count[rule], "basket")}. If they were unrelated, ` +
          `about ${expected < 10 ? twoDigits(expected) : whole(expected)} would be expected.`,
      ),
      element(
        "div",
        { class: "note" },
        [figures.join(" · "), ...paths].map((line) => element("p", {}, line)),
      ),
      element("div", { class: "actions" }, drillButtons(table, rule)),
    ),
  );
  hideTip();
  dialog.showModal();
}
