// Places the boxes of a small network so that none overlaps. A box has a size `w` by `h`, the
// boxes `next` to it, and gets a centre `x`, `y`. Each connected part is laid out by itself.

const GAP = 13;
const PART_GAP = 26;
const LINK = { x: 78, y: 42 }; // Names are wide, so links are longer across than down.

/** Lays the parts out in rows within a width, and returns the height. */
function layOut(boxes, width) {
  const rows = [];
  for (const members of connectedParts(boxes)) {
    stretch(members);
    separate(members, width);
    const part = { members, ...bounds(members) };
    let row = rows.find((one) => one.w + PART_GAP + part.w <= width);
    if (!row) rows.push((row = { parts: [], w: -PART_GAP, h: 0 }));
    row.parts.push(part);
    row.w += PART_GAP + part.w;
    row.h = Math.max(row.h, part.h);
  }
  let top = 0;
  for (const row of rows) {
    const spare = (width - row.w) / (row.parts.length + 1);
    let left = spare;
    for (const part of row.parts) {
      for (const box of part.members) {
        box.x += left - part.left;
        box.y += top + (row.h - part.h) / 2 - part.top;
      }
      left += part.w + PART_GAP + spare;
    }
    top += row.h + PART_GAP;
  }
  return Math.max(top - PART_GAP, 0);
}

/** The number of links from one box to each that it reaches. */
function stepsFrom(start) {
  const steps = new Map([[start, 0]]);
  for (const [box, taken] of steps) {
    for (const other of box.next) if (!steps.has(other)) steps.set(other, taken + 1);
  }
  return steps;
}

function connectedParts(boxes) {
  const parts = [];
  for (const box of boxes) {
    if (!parts.some((part) => part.includes(box))) parts.push([...stepsFrom(box).keys()]);
  }
  return parts.sort((a, b) => b.length - a.length);
}

/** Stress minimisation: pairs are moved, ever more gently, to be as far apart as their steps. */
function stretch(boxes) {
  const pairs = boxes.flatMap((a, at) => {
    const steps = stepsFrom(a);
    return boxes.slice(0, at).map((b) => [a, b, steps.get(b)]);
  });
  boxes.forEach((box, at) => ([box.x, box.y] = [Math.cos(at * 2.4) * at, Math.sin(at * 2.4) * at]));
  for (let heat = 60; heat > 0.02; heat *= 0.93) {
    for (const [a, b, steps] of pairs) {
      const [dx, dy] = [a.x - b.x, a.y - b.y];
      const pull = (Math.min(1, heat / steps ** 2) * (1 - steps / (Math.hypot(dx, dy) || 1))) / 2;
      [a.x, a.y, b.x, b.y] = [a.x - pull * dx, a.y - pull * dy, b.x + pull * dx, b.y + pull * dy];
    }
  }
  // A short chain stands upright, where it takes least room. Larger parts lie along the page.
  const [a, b] = pairs.reduce((far, pair) => (pair[2] > far[2] ? pair : far));
  const turn = Math.atan2(a.y - b.y, a.x - b.x);
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  for (const box of boxes) {
    const [along, across] = [box.x * cos + box.y * sin, box.y * cos - box.x * sin];
    [box.x, box.y] = boxes.length <= 3 ? [0, along * LINK.y] : [along * LINK.x, across * LINK.y];
  }
}

/** Squeezes a part into the width, and pushes overlapping boxes apart. */
function separate(boxes, width) {
  const before = bounds(boxes);
  const squeeze = Math.min(1, (0.9 * width) / before.w);
  for (const box of boxes) {
    box.x = (box.x - before.left - before.w / 2) * squeeze;
    box.y /= Math.sqrt(squeeze);
  }
  for (let round = 0, moved = true; moved && round < 400; round++) {
    moved = false;
    for (const [at, a] of boxes.entries()) {
      for (const b of boxes.slice(0, at)) moved = pushApart(a, b, round < 40) || moved;
    }
    for (const box of boxes)
      box.x = Math.max((box.w - width) / 2, Math.min((width - box.w) / 2, box.x));
  }
}

function pushApart(a, b, mayGoSideways) {
  const overlap = {
    x: (a.w + b.w) / 2 + GAP - Math.abs(a.x - b.x),
    y: (a.h + b.h) / 2 + GAP - Math.abs(a.y - b.y),
  };
  if (overlap.x < 0.5 || overlap.y < 0.5) return false;
  const axis = mayGoSideways && overlap.x < overlap.y ? "x" : "y";
  const push = (overlap[axis] / 2) * (a[axis] < b[axis] ? -1 : 1);
  a[axis] += push;
  b[axis] -= push;
  return true;
}

function bounds(boxes) {
  const left = Math.min(...boxes.map((box) => box.x - box.w / 2));
  const top = Math.min(...boxes.map((box) => box.y - box.h / 2));
  const w = Math.max(...boxes.map((box) => box.x + box.w / 2)) - left;
  return { left, top, w, h: Math.max(...boxes.map((box) => box.y + box.h / 2)) - top };
}
