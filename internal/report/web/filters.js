// Which events and lanes are on view.

const kinds = [
  ["Steps", "step", "phase", "settled", "busy"],
  ["Faults", "fault"],
  ["Requests", "request", "reply", "handled"],
  ["Writes", "write"],
  ["Watches", "watch", "watch-end"],
  ["Logs", "log", "fact", "note", "unmodelled"],
  ["Processes", "process", "dial"],
  ["Probes", "probe"],
].map(([name, ...types]) => ({ name, types }));

const noFilters = { text: "", lane: 0, errors: false, hidden: [] };
const filters = { ...noFilters, quiet: false };

const inLane = (event) => !filters.lane || event.process === filters.lane || event.object === filters.lane || event.fault === filters.lane;

function filterEvents() {
  const { events, lanes } = view.run;
  const hidden = new Set(filters.hidden.flatMap((kind) => kind.types));
  const words = filters.text.toLowerCase().split(/\s+/).filter(Boolean);
  // Asking for something by name finds it among the bookkeeping too.
  const quiet = filters.quiet || words.length > 0 || lanes[filters.lane].kind === "object";
  const told = new Set(view.story.events);
  return events.filter((event) => {
    if (hidden.has(event.type) || (filters.errors && !event.bad) || (event.quiet && !quiet && !told.has(event)) || !inLane(event)) return false;
    if (!words.length) return true;
    event.words ??= `${event.label} ${event.text} ${lanes[event.process ?? 0].name} ${event.source ?? ""} ${event.name ?? ""} ${event.reply?.message ?? ""} ${Object.values(event.fields ?? {})}`.toLowerCase();
    return words.every((word) => event.words.includes(word));
  });
}

// arrangeLanes puts faults first, then the operators and other processes of the story, then its objects, then the rest.
function arrangeLanes() {
  const { lanes } = view.run;
  for (const lane of lanes) Object.assign(lane, { shown: [], inStory: false, index: -1 });
  for (const event of view.story.events) {
    for (const id of [event.object, event.fault, lanes[event.process ?? 0].role && event.process]) if (id) lanes[id].inStory = true;
  }
  for (const event of view.events) {
    for (const id of [event.process, event.object, event.fault]) if (id) lanes[id].shown.push(event);
  }
  const rank = (lane) => {
    if (lane.kind === "fault") return 0;
    if (lane.inStory || lane.role === "operator") return lane.kind === "process" ? 1 : 2;
    return (lane.quiet ? 5 : 3) + (lane.kind === "process");
  };
  const wanted = (lane) => filters.quiet || filters.text || !lane.quiet || lane.inStory || lane.id === filters.lane;
  view.lanes = lanes.filter((lane) => lane.id && wanted(lane) && lane.shown.length).sort((a, b) => rank(a) - rank(b));
  view.lanes.forEach((lane, index) => (lane.index = index));
}

function setFilters(changes) {
  Object.assign(filters, changes);
  view.events = filterEvents();
  arrangeLanes();
  if ($("search").value !== filters.text) $("search").value = filters.text;
  $("lane").value = filters.lane;
  $("errors").checked = filters.errors;
  $("quiet").checked = filters.quiet;
  for (const kind of kinds) kind.chip.setAttribute("aria-pressed", !filters.hidden.includes(kind));
  $("count").textContent = `${view.events.length.toLocaleString("en")} of ${view.run.events.length.toLocaleString("en")}`;
  announce("filter");
}

on("story", () => {
  const options = (kind) => view.run.lanes.filter((lane) => lane.kind === kind).map((lane) => h("option", { value: lane.id }, lane.name));
  const groups = [["Faults", "fault"], ["Processes", "process"], ["Objects", "object"]].map(([label, kind]) => h("optgroup", { label }, options(kind)));
  $("lane").replaceChildren(h("option", { value: 0 }, "Every lane"), ...groups);
  setFilters(noFilters);
});

for (const kind of kinds) {
  const toggle = () => setFilters({ hidden: filters.hidden.includes(kind) ? filters.hidden.filter((k) => k !== kind) : [...filters.hidden, kind] });
  kind.chip = $("kinds").appendChild(h("button", { class: "chip", "data-type": kind.types[0], click: toggle }, kind.name));
}
$("search").addEventListener("input", (e) => setFilters({ text: e.target.value }));
$("lane").addEventListener("change", (e) => setFilters({ lane: Number(e.target.value) }));
$("errors").addEventListener("change", (e) => setFilters({ errors: e.target.checked }));
$("quiet").addEventListener("change", (e) => setFilters({ quiet: e.target.checked }));
$("reset").addEventListener("click", () => setFilters(noFilters));
