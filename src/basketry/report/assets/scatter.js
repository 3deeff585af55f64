// Support against confidence, coloured by lift. Of rules on the same spot, the best is drawn.

const MARGIN = { left: 52, right: 12, top: 10, bottom: 38 };
const SPOT = 2;
const REACH = 14;
let dots = [];

function drawScatter() {
  const { table, matching } = state;
  const canvas = byId("scatter");
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [least, most] = extent(table.support);
  const [low, high] = [least / 1.1, most * 1.1];
  const x = (support) =>
    MARGIN.left +
    ((width - MARGIN.left - MARGIN.right) * Math.log(Math.max(support / low, 1))) /
      Math.log(high / low);
  const shares = confidenceTicks(table.confidence);
  const y = (confidence) =>
    MARGIN.top +
    ((height - MARGIN.top - MARGIN.bottom) * (shares.at(-1) - confidence)) /
      (shares.at(-1) - shares[0]);
  drawAxes(pen, width, height, supportTicks(low, high), shares, x, y);

  const placed = (rules) => {
    const spots = new Map();
    for (const rule of rules) {
      const [across, down] = [x(table.support[rule]), y(table.confidence[rule])];
      const spot = Math.round(across / SPOT) * 4096 + Math.round(down / SPOT);
      if (!spots.has(spot)) spots.set(spot, { rule, across, down });
    }
    return [...spots.values()].reverse();
  };
  const paint = (some, colour) => {
    for (const { rule, across, down } of some) {
      pen.fillStyle = colour(rule);
      pen.beginPath();
      pen.arc(across, down, some.length > 2000 ? 2 : some.length > 300 ? 2.8 : 4, 0, 2 * Math.PI);
      pen.fill();
    }
  };
  if (matching.length < table.count.length)
    paint(placed(range(table.count.length)), () => "#e4e8e9");
  pen.globalAlpha = 0.85;
  dots = placed(matching);
  paint(dots, (rule) => liftColour(table, table.lift[rule]));
  const ramp = `background:linear-gradient(90deg,${RAMP.map((colour) => `rgb(${colour})`)})`;
  const [weakest, strongest] = table.liftRange.map(times);
  byId("legend").replaceChildren(`Lift ${weakest}`, element("i", { style: ramp }), strongest);
}

function supportTicks(low, high) {
  const ticksOf = (steps) =>
    range(16)
      .flatMap((power) => steps.map((step) => step / 10 ** power))
      .filter((t) => t >= low && t <= high);
  const choices = [[1], [1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7]].map(ticksOf);
  return choices.find((ticks) => ticks.length >= 3) ?? [low * 1.1, high / 1.1];
}

/** Round shares, from the least confidence or under to the greatest or over. */
function confidenceTicks(confidences) {
  const [least, most] = extent(confidences).map((share) => share * 100);
  const low = confidences.includes(0) ? 0 : least;
  const step = [1, 2, 5, 10].find((one) => most - low <= 7 * one) ?? 20;
  const first = Math.min(Math.floor(low / step), Math.ceil(most / step) - 1);
  return range(Math.ceil(most / step) - first + 1).map((at) => ((first + at) * step) / 100);
}

function drawAxes(pen, width, height, ticks, shares, x, y) {
  const write = (text, across, down, align) => {
    Object.assign(pen, { fillStyle: "#5a6b70", textAlign: align, textBaseline: "middle" });
    pen.fillText(text, across, down);
  };
  const gridLine = (...box) => {
    pen.fillStyle = "#e9edee";
    pen.fillRect(...box);
  };
  pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  for (const share of shares) {
    gridLine(MARGIN.left, y(share), width - MARGIN.left - MARGIN.right, 1);
    write(`${whole(share * 100)}%`, MARGIN.left - 6, y(share), "right");
  }
  const bottom = height - MARGIN.bottom;
  for (const tick of ticks) {
    gridLine(x(tick), MARGIN.top, 1, bottom - MARGIN.top);
    write(`${twoDigits(tick * 100)}%`, x(tick), bottom + 12, "center");
  }
  write("Support (share of all baskets)", (MARGIN.left + width) / 2, height - 7, "center");
  pen.save();
  pen.rotate(-Math.PI / 2);
  write("Confidence", -(MARGIN.top + bottom) / 2, 7, "center");
  pen.restore();
}

function ruleAt({ offsetX, offsetY }) {
  let [nearest, reach] = [undefined, REACH];
  for (const { rule, across, down } of dots) {
    const distance = Math.hypot(across - offsetX, down - offsetY);
    if (distance <= reach) [nearest, reach] = [rule, distance];
  }
  return nearest;
}

filled(
  byId("scatter"),
  {
    onpointerleave: hideTip,
    onpointermove(event) {
      const rule = ruleAt(event);
      event.target.style.cursor = rule === undefined ? "" : "pointer";
      if (rule === undefined) hideTip();
      else showRuleTip(event, state.table, rule);
    },
    onclick(event) {
      const rule = ruleAt(event);
      if (rule !== undefined) showDetail(state.table, rule);
    },
  },
  [],
);
