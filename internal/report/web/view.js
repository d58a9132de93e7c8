// What is on view. Every part of the page draws itself from this, and changes it through these functions.

const view = {
  run: null,
  story: null, // {element, rows, events, moment}
  selected: null,
  laneID: 0, // the lane in which the selection was made
  from: 0,
  to: 1,
  events: [], // those that pass the filters
  lanes: [],
};

const listeners = { story: [], filter: [], select: [], range: [] };
const on = (changes, listener) => changes.split(" ").forEach((change) => listeners[change].push(listener));
const announce = (change) => listeners[change].forEach((listener) => listener());

function setRange(from, to) {
  const { run } = view;
  const margin = (run.to - run.from) * 0.1;
  const width = clamp(to - from, 0.1, run.to - run.from + 2 * margin);
  view.from = clamp((from + to - width) / 2, run.from - margin, run.to + margin - width);
  view.to = view.from + width;
  announce("range");
}

function fit(from, to) {
  const margin = to > from ? (to - from) * 0.07 : 500;
  setRange(from - margin, to + margin);
}

const fitAll = () => fit(view.run.from, view.run.to);

function fitStory() {
  const { events, moment } = view.story;
  if (events.length) fit(events[0].at, Math.max(events.at(-1).at, moment?.at ?? -Infinity));
  else fitAll();
}

const inRange = (event) => event.at >= view.from && event.at <= view.to;

function zoom(factor, around) {
  around ??= view.selected && inRange(view.selected) ? view.selected.at : (view.from + view.to) / 2;
  const width = view.to - view.from;
  factor = Math.max(factor, 0.1 / width);
  setRange(around - (around - view.from) * factor, around + (view.to - around) * factor);
}

const pan = (ms) => setRange(view.from + ms, view.to + ms);

function select(event, laneID = 0) {
  if (!event) return;
  Object.assign(view, { selected: event, laneID });
  if (!inRange(event)) pan(event.at - (view.from + view.to) / 2);
  announce("select");
}

// step selects the event some places on from the selection, which need not be among events.
function step(events, places, laneID) {
  const seq = view.selected?.seq ?? -1;
  const from = places > 0 ? firstFrom(events, "seq", seq + 1) - 1 : firstFrom(events, "seq", seq);
  select(events[clamp(from + places, 0, events.length - 1)], laneID);
}
