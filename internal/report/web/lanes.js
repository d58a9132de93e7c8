// Painting the lanes. Only those in sight are drawn, and at most one mark a pixel of each colour.

const laneHeight = 22;
const laneY = (index) => index * laneHeight + laneHeight / 2 - $("lanes").scrollTop;
let badges = [];

// homeOf returns the index of the lane that an event is best shown in, or -1.
function homeOf(event) {
  const ids = [event === view.selected && view.laneID, event.fault, ...(event.type === "write" || event.type === "step" ? [event.object, event.process] : [event.process, event.object])];
  return ids.map((id) => view.run.lanes[id || 0].index).find((index) => index >= 0) ?? -1;
}

function stateColour(state) {
  if (/fail|err|crash|backoff|oom|evict|notready|lost|degraded/i.test(state)) return palette.bad;
  if (/pend|wait|paus|cordon|unknown|suspend/i.test(state)) return palette.fault;
  if (/run|ready|bound|avail|health/i.test(state)) return palette.good;
  return state ? palette.accent : palette.muted;
}

// paintLives returns the states that have room for their names, and where.
function paintLives(pen, lane, y) {
  const named = [];
  for (let i = Math.max(0, firstFrom(lane.lives, "at", view.from) - 1); lane.lives[i]?.at <= view.to; i++) {
    const { at, to, state } = lane.lives[i];
    const [left, right] = pen.stretch(at, Math.min(to, view.run.to), y - 7, 14, stateColour(state), state ? 0.17 : 0.12, 3);
    if (state && right - left > state.length * 6 + 24) named.push([state, (left + right) / 2]);
  }
  for (const window of lane.kind === "fault" ? view.run.windows : []) {
    if (window.lane === lane.id) pen.stretch(window.from, window.to, y - 7, 14, palette.fault, 0.3, 3);
  }
  return named;
}

function paintState(pen, state, x, y) {
  const half = state.length * 3 + 4;
  pen.box(x - half, y - 7, 2 * half, 14, palette.card);
  pen.box(x - half, y - 7, 2 * half, 14, stateColour(state), 0.17);
  pen.text(state, x, y + 0.5, stateColour(state), { size: 10, weight: 600, align: "center" });
}

function paintMarks(pen, lane, y) {
  const marks = { small: new Map(), large: new Map(), bad: new Map() };
  for (let i = firstFrom(lane.shown, "at", view.from); lane.shown[i]?.at <= view.to; i++) {
    const event = lane.shown[i];
    const large = event.type === "write" || event.type === "step" || event.type === "process" || (event.type === "request" && lane.kind === "process");
    marks[event.bad ? "bad" : large ? "large" : "small"].set(Math.round(xOf(event.at)), event);
  }
  for (const [size, height] of [["small", 6], ["large", 14], ["bad", 14]]) {
    for (const [x, event] of marks[size]) pen.box(x - 1, y - height / 2, 2, height, colourOf(event), size === "small" ? 0.7 : 1);
  }
}

function paintName(pen, lane, index, y) {
  const first = view.lanes[index - 1]?.kind !== lane.kind;
  if (first && index) pen.box(0, y - laneHeight / 2, pen.width, 1, palette.line);
  if (lane.id === filters.lane || (view.selected && index === homeOf(view.selected))) pen.box(0, y - laneHeight / 2, pen.width, laneHeight, palette.accent, 0.07);
  const colour = { fault: palette.fault, process: palette.accent, object: palette.good }[lane.kind];
  const titled = first && plot.left > 200;
  if (titled) pen.text({ fault: "FAULTS", process: "PROCESSES", object: "OBJECTS" }[lane.kind], plot.left - 8, y + 1, palette.muted, { align: "right", size: 8.5, weight: 600 });
  pen.box(16, y - 3, 7, 7, colour, lane.quiet ? 0.35 : 1, lane.kind === "object" ? 1.5 : 3.5);
  pen.text(lane.name, 30, y + 1, lane.inStory ? palette.text : palette.muted, { room: plot.left - (titled ? 100 : 38), size: 11.5, weight: lane.inStory ? 600 : 400 });
}

// paintBadges numbers the story's events as its lines are numbered. Those that would overlap move left.
function paintBadges(pen) {
  const taken = new Map();
  badges = [];
  view.story.events.map((event, i) => [event, i + 1]).reverse().forEach(([event, number]) => {
    const index = homeOf(event);
    if (index < 0 || !inRange(event)) return;
    const x = Math.min(xOf(event.at), (taken.get(index) ?? Infinity) - 17);
    if (x < plot.left + 8 && taken.has(index)) return;
    const y = laneY(index);
    taken.set(index, x);
    badges.push({ x, index, event });
    if (event === view.selected) pen.box(x - 11, y - 11, 22, 22, palette.accent, 0.45, 11);
    pen.box(x - 8, y - 8, 16, 16, event === view.story.moment ? storyColour() : colourOf(event), 1, 8);
    pen.text(String(number), x, y + 0.5, palette.card, { align: "center", size: 10, weight: 700 });
  });
}

// paintSelection rings the selection, and joins it to its object or, for a delivery, to the write.
function paintSelection(pen, event) {
  const index = homeOf(event);
  if (index < 0 || !inRange(event)) return;
  const [x, y] = [xOf(event.at), laneY(index)];
  const cause = event.type === "watch" && event.shows ? view.run.events[event.shows[0]] : event;
  for (const id of [cause.object, event.process]) {
    const other = view.run.lanes[id ?? 0].index;
    if (other < 0 || other === index) continue;
    const otherX = Math.max(xOf(id === event.process ? event.at : cause.at), -1e5);
    pen.line([[otherX, laneY(other)], [x, y]], palette.accent, 1.5, [2, 2]);
    pen.box(otherX - 3, laneY(other) - 3, 6, 6, palette.accent, 1, 3);
  }
  pen.box(x - 5, y - 10, 10, 20, palette.accent, 0.45, 4);
  pen.box(x - 1.5, y - 7, 3, 14, palette.text);
}

painters.push(() => {
  const scroller = $("lanes");
  $("lanes-canvas").style.height = scroller.clientHeight + "px";
  const pen = new Pen($("lanes-canvas"));
  const first = Math.floor(scroller.scrollTop / laneHeight);
  const inSight = view.lanes.slice(first, first + Math.ceil(pen.height / laneHeight) + 1);
  for (const lane of inSight) paintName(pen, lane, lane.index, laneY(lane.index));
  pen.inPlot(() => {
    backdrop(pen);
    for (const lane of inSight) {
      const y = laneY(lane.index);
      const named = paintLives(pen, lane, y);
      paintMarks(pen, lane, y);
      for (const [state, x] of named) paintState(pen, state, x, y);
    }
    if (view.selected) paintSelection(pen, view.selected);
    paintBadges(pen);
  });
});

on("filter", () => ($("lanes-extent").style.height = Math.max(view.lanes.length, 2) * laneHeight + "px"));
on("select", () => {
  const index = view.selected ? homeOf(view.selected) : -1;
  if (index >= 0) scrollToShow($("lanes"), index * laneHeight, laneHeight);
});
$("lanes").addEventListener("scroll", repaint);
