// Connects the controls to the views, and draws the page.

const LEAST_WIDTH = 180;
let waiting = false;
let drawnWidth = 0;

function drawPlots() {
  drawnWidth = byId("explore").clientWidth;
  if (drawnWidth < LEAST_WIDTH) return; // A notebook's frame can load before it has a size.
  drawNetwork();
  drawScatter(); // After the network, which sets its height.
  drawMatrix();
}

function refresh() {
  state.matching = matchingRules(state.table, state);
  state.page = 0;
  hideTip();
  drawStatus();
  drawPicker();
  drawTable();
  drawPlots();
}

/** For sliders and typing, which can fire faster than the page draws. */
function refreshSoon() {
  if (waiting) return;
  waiting = true;
  requestAnimationFrame(() => {
    waiting = false;
    refresh();
  });
}

/** Shows a level's rules, with only the given filters. */
function showTable(table, filters = {}) {
  if (table !== state.table) state.order = { key: "rank", descending: false };
  Object.assign(state, noFilters(), filters, { table });
  if (!state.words.length) byId("search").value = "";
  drawSliders();
  refresh();
}

byId("search").oninput = (event) => {
  state.words = folded(event.target.value).split(/\s+/).filter(Boolean);
  refreshSoon();
};
byId("reset").onclick = () => showTable(state.table);
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("download").onclick = downloadCsv;
byId("detail").onclick = (event) => event.target === byId("detail") && event.target.close();

if (state.table.count.length) {
  drawFindings();
  showTable(state.table);
  new ResizeObserver(() => {
    if (drawnWidth !== byId("explore").clientWidth) requestAnimationFrame(drawPlots);
  }).observe(byId("explore"));
}
