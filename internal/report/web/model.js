// Unpacking a trace and indexing it. page.go defines the data.

async function unpack(packed) {
  const text = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

async function loadRun(element) {
  const run = await unpack(element.dataset.trace);
  Object.assign(run, { element, exchanges: new Map(), series: new Map(), requests: [], phases: [] });
  run.lanes.forEach((lane, id) => Object.assign(lane, { id, writes: [], lives: [], shown: [] }));
  run.events.forEach((event, seq) => {
    event.seq = seq;
    indexCall(run, event);
    if (event.type === "write") indexWrite(run.lanes[event.object ?? 0], event);
    if (event.type === "process") indexLife(run.lanes[event.process ?? 0], event);
    if (event.type === "probe") indexProbes(run, event);
    if (event.type === "phase") run.phases.push(event);
  });
  run.from = run.events[0]?.at ?? 0;
  run.to = Math.max(run.events.at(-1)?.at ?? 0, run.from + 1);
  return run;
}

// An exchange is a call, with the events that belong to it.
function indexCall(run, event) {
  if (event.call) run.exchanges.set(event.callID, { call: event.call, writes: [] });
  const exchange = (event.exchange = run.exchanges.get(event.callID));
  if (!exchange) return;
  if (event.type === "request") run.requests.push((exchange.request = event));
  if (event.type === "reply") exchange.reply = event;
  if (event.type === "fault") exchange.fault = event;
  if (event.type === "write") exchange.writes.push(event);
}

// A lane's lives are the stretches for which its object or process stayed in one state.
function beginStretch(lane, at, state) {
  const last = lane.lives.at(-1);
  if (last?.to === Infinity && last.state === state) return;
  if (last?.to === Infinity) last.to = at;
  if (state !== null) lane.lives.push({ at, to: Infinity, state });
}

function indexWrite(lane, write) {
  if (write.name !== "ADDED") write.previous = lane.writes.at(-1);
  lane.writes.push(write);
  beginStretch(lane, write.at, write.name === "DELETED" ? null : (write.state ?? ""));
}

function indexLife(lane, event) {
  const state = { started: "", resumed: "", paused: "paused", exited: null, killed: null }[event.name];
  if (state !== undefined) beginStretch(lane, event.at, state);
}

// A probe that a sample lacks has size 0: goroutines that have ended, for one.
function indexProbes(run, sample) {
  const sizes = new Map((sample.probes ?? []).map((p) => [`${sample.process} ${p.kind} ${p.path}`, p]));
  const first = (run.lanes[sample.process ?? 0].firstSample ??= sample);
  for (const [key, { kind, path }] of sizes) {
    if (!run.series.has(key)) run.series.set(key, { process: sample.process, kind, path, points: first === sample ? [] : [{ at: first.at, size: 0 }] });
  }
  for (const [key, series] of run.series) {
    const size = sizes.get(key)?.size ?? 0;
    if (series.process === sample.process && series.points.at(-1)?.size !== size) series.points.push({ at: sample.at, size });
  }
}

// firstFrom returns the index of the first item whose key is at least value.
function firstFrom(items, key, value) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (items[middle][key] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

// writeBefore returns the write that made the state in which an event found an object.
const writeBefore = (lane, event) => lane.writes[firstFrom(lane.writes, "seq", event.seq) - 1];

// toneOf names the colour of an event: see data-type in run.css.
const toneOf = (event) => (event.bad && event.type !== "fault" ? "bad" : event.type);
