// Elements and numbers. Labels only ever enter the page as text nodes.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child !== false && child != null));
  return node;
}

const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const numbers = (options) => new Intl.NumberFormat("en-US", options).format;
const whole = numbers({ maximumFractionDigits: 0 });
const twoDigits = numbers({ maximumSignificantDigits: 2 });
const bothDigits = numbers({ minimumSignificantDigits: 2, maximumSignificantDigits: 2 });
const oneDecimal = numbers({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
const counted = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
const range = (n) => Array.from({ length: n }, (_, at) => at);

function percent(share) {
  if (share > 0.99 && share < 1) return `${Math.floor(share * 1000) / 10}%`; // Never "100%".
  return `${share && share < 0.1 ? bothDigits(share * 100) : whole(share * 100)}%`;
}

const times = (lift) =>
  `${lift >= 100 ? whole(lift) : lift >= 2 ? oneDecimal(lift) : lift.toFixed(2)}×`;

/** The least and greatest of the positive, finite values. */
function extent(values) {
  let low = Infinity,
    high = 0;
  for (const value of values) {
    if (value > 0 && value < low) low = value;
    if (value > high && value < Infinity) high = value;
  }
  return high ? [low, high] : [1, 1];
}

function showTip(event, ...content) {
  const tip = byId("tip");
  tip.replaceChildren(...content);
  tip.hidden = event.pointerType === "touch";
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

const hideTip = () => (byId("tip").hidden = true);
