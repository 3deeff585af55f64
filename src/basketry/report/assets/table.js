// The matching rules as a sortable table, a page at a time, and as CSV.

const PAGE_ROWS = 15;
const fourDigits = numbers({ maximumSignificantDigits: 4 });

function anyNumber(value) {
  if (Number.isNaN(value)) return "–";
  if (Math.abs(value) >= 1000) return whole(value);
  return value && Math.abs(value) < 0.001 ? value.toExponential(1) : fourDigits(value);
}

/** Each column's key, heading, values and format. The sides have no format. */
function columnsOf(table) {
  const own = (key, name, format) => ({ key, name, format, values: table[key] });
  const heading = (key) => key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");
  return [
    own("rank", "Rank", whole),
    own("lhs", "Baskets with"),
    own("rhs", "also hold"),
    own("count", "Baskets", whole),
    own("support", "Support", percent),
    own("confidence", "Confidence", percent),
    own("lift", "Lift", times),
    ...table.extra.map(([key, values]) => ({ key, name: heading(key), format: anyNumber, values })),
  ];
}

const collator = new Intl.Collator(undefined, { numeric: true });
const ALPHABETICAL = [];
range(DATA.labels.length)
  .sort((a, b) => collator.compare(DATA.labels[a], DATA.labels[b]))
  .forEach((node, place) => (ALPHABETICAL[node] = place));

function compareSides(a, b) {
  const at = a.findIndex((node, place) => node !== b[place]);
  return at < 0 || at >= b.length ? a.length - b.length : ALPHABETICAL[a[at]] - ALPHABETICAL[b[at]];
}

/** Ties keep their rank, and undefined values come last. */
function sortedRules() {
  const { values, format } = columnsOf(state.table).find(({ key }) => key === state.order.key);
  const sign = state.order.descending ? -1 : 1;
  const compare = format
    ? (a, b) => Number.isNaN(a) - Number.isNaN(b) || sign * ((a > b) - (a < b))
    : (a, b) => sign * compareSides(a, b);
  return [...state.matching].sort((a, b) => compare(values[a], values[b]));
}

function sortBy({ key, format }) {
  const fallsFirst = Boolean(format) && key !== "rank";
  state.order = { key, descending: key === state.order.key ? !state.order.descending : fallsFirst };
  state.page = 0;
  drawTable();
  byId("rules").querySelector("[aria-sort] button").focus();
}

function drawTable() {
  const { table, order, matching } = state;
  const columns = columnsOf(table);
  const first = state.page * PAGE_ROWS;
  const shown = sortedRules().slice(first, first + PAGE_ROWS);
  const heading = (column) =>
    element(
      "th",
      {
        class: column.key,
        "aria-sort": column.key === order.key && (order.descending ? "descending" : "ascending"),
      },
      element("button", { class: "link", onclick: () => sortBy(column) }, column.name),
    );
  const cell = (rule, { key, name, values, format }) =>
    element("td", { class: key, "data-name": format && name }, (format ?? itemTags)(values[rule]));
  const row = (rule) =>
    element(
      "tr",
      {
        tabindex: 0,
        style: `--colour:${liftColour(table, table.lift[rule])}`,
        onclick: () => showDetail(table, rule),
        onkeydown(event) {
          if (event.key !== "Enter") return;
          event.preventDefault();
          showDetail(table, rule);
        },
      },
      columns.map((column) => cell(rule, column)),
    );
  byId("rules").tHead.replaceChildren(element("tr", {}, columns.map(heading)));
  byId("rules").tBodies[0].replaceChildren(...shown.map(row));
  byId("rows-shown").textContent = shown.length
    ? `${whole(first + 1)}–${whole(first + shown.length)} of ${whole(matching.length)}. Click a rule for its details.`
    : "No rule matches.";
  byId("previous").disabled = !first;
  byId("next").disabled = first + PAGE_ROWS >= matching.length;
}

function turnPage(step) {
  state.page += step;
  drawTable();
}

/** The same form as a result's own CSV file: a side is a JSON array, and so never a formula. */
function downloadCsv() {
  const columns = columnsOf(state.table).slice(1);
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const cell = (value) =>
    Array.isArray(value)
      ? quoted(`[${value.map((node) => DATA.json[node])}]`)
      : String(value).replace("Infinity", "inf");
  const lines = sortedRules().map((rule) => columns.map(({ values }) => cell(values[rule])));
  const text = [columns.map(({ key }) => key), ...lines].join("\n");
  const mark = /[^\x00-\x7f]/.test(text) ? "\ufeff" : "";
  const href = URL.createObjectURL(new Blob([mark, text, "\n"], { type: "text/csv" }));
  element("a", { href, download: "rules.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
