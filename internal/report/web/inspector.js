// Everything about the selected event.

const section = (title, ...children) => h("section", null, h("h3", null, title), ...children);
const note = (text) => h("p", { class: "muted" }, text);

function link(event, text = clock(event.at)) {
  return h("button", { class: "link", click: () => {
    select(event);
    $("inspector").focus({ preventScroll: true });
  } }, text);
}

function pairs(entries) {
  return h("dl", null, entries.filter(([, value]) => value).map(([name, value]) => [h("dt", null, name), h("dd", null, value)]));
}

// folded builds its content when it is first opened.
function folded(title, content) {
  return h("details", { toggle: ({ target }) => target.children.length === 1 && target.append(content()) }, h("summary", null, title));
}

function headSection(event) {
  const { lanes } = view.run;
  const { moment, element } = view.story;
  const kind = element.matches(".warning") ? "warning" : "violation";
  const fields = Object.entries(event.fields ?? {}).filter(([name]) => name !== "source" || !event.source);
  return h("section", null,
    h("div", { class: "facts" },
      event === moment && h("span", { class: `verdict ${kind}` }, kind),
      h("span", { class: "label", "data-type": toneOf(event) }, event.label), h("span", null, clock(event.at)), h("span", null, `event ${event.seq}`)),
    h("h2", null, shorten(event.text, 4000)),
    pairs([["Process", lanes[event.process ?? 0].name], ["Source", event.source ?? event.exchange?.call.source], ...fields]),
    event.stack && textBlock(event.stack));
}

function requestSection({ call, request }) {
  const target = [call.resource, call.name, call.subresource].filter(Boolean).join("/");
  return section("Request",
    pairs([["Call", call.outside ? `${call.outside.method} ${call.name}` : `${call.verb} ${target}`], ["Namespace", call.namespace], ["Sent", request && link(request)], ["Query", call.query], ["Reconcile", call.reconcile]]),
    request?.json && folded("Body", () => jsonBlock(request.json)));
}

function replySection({ request, reply: event, fault }) {
  if (!event) return section("Reply", note("None had arrived when the run ended."));
  const { code, reason, message, retryAfter } = event.reply;
  const shown = (event.shows ?? []).map((seq) => view.run.events[seq]);
  const objects = () => (shown.length === 1 ? jsonBlock(shown[0].json) : textBlock(shown.map((w) => `${view.run.lanes[w.object ?? 0].name} at revision ${w.revision}`).join("\n")));
  return section("Reply",
    pairs([
      ["Status", h("span", { class: event.bad ? "error" : "" }, code ? `${code} ${reason ?? ""}` : "no answer")],
      ["Arrived", [link(event), request && `, after ${span(event.at - request.at)}`]],
      ["Message", message], ["Retry after", retryAfter && span(retryAfter / 1e6)],
      ["Fault", fault ? link(fault, fault.name) : event.reply.fault],
    ]),
    shown.length > 0 && folded(counted(shown.length, "object"), objects));
}

function changeSection(write) {
  const whole = folded({ DELETED: "Its last state", ADDED: "The new object" }[write.name] ?? "The whole object", () => jsonBlock(write.json));
  return section(write.name === "MODIFIED" ? "Object diff" : "Object",
    h("p", null, link(write, write.text), `, revision ${write.revision}`),
    write.name === "MODIFIED" && diffBlock(write.previous, write), whole);
}

function probesSection(probes) {
  const headline = view.story.element.querySelector("h1").textContent;
  const rows = probes.toSorted((a, b) => headline.includes(b.path) - headline.includes(a.path) || b.size - a.size).map((probe, i) => {
    const entries = () => textBlock(probe.entries.map((entry) => (entry ?? []).join("  ")).join("\n"));
    const detail = probe.entries && (i === 0 ? entries() : folded("Entries", entries));
    return h("div", null, h("p", null, h("code", null, probe.path), " ", h("b", null, probe.size), " ", h("span", { class: "muted" }, probe.kind)), detail);
  });
  return section("Probes", rows.slice(0, 6), rows.length > 6 && folded(`${rows.length - 6} more`, () => h("div", null, rows.slice(6))));
}

function stateCell(write, absent, detail) {
  if (!write) return h("td", null, absent);
  return h("td", null, link(write, write.name === "DELETED" ? "deleted" : (write.state ?? "exists")), h("small", null, `rev ${write.revision}`, detail));
}

function knowledgeSection(event) {
  const { lanes } = view.run;
  const own = lanes[event.process ?? 0];
  const process = own.role === "operator" || (own.role && event.exchange) ? own : lanes.find((lane) => lane.role === "operator");
  const rows = process ? knowledge(process, event) : [];
  if (!rows.length) return null;
  const table = (some) => h("table", null,
    h("tr", null, h("th", null, "Object"), h("th", null, "Had seen"), h("th", null, "Was true")),
    some.map(({ lane, seen, truth, stale, watched }) => h("tr", { class: stale ? "stale" : "" },
      h("td", null, lane.name, !watched && h("small", null, "not watched")), stateCell(seen?.write, "nothing"), stateCell(truth, "absent", stale && truth && `, for ${span(event.at - truth.at)}`))));
  const stale = rows.filter((row) => row.stale);
  const differences = stale.filter((row) => row.seen && row.truth?.name !== "DELETED").slice(0, 3);
  return section("Seen and true",
    h("p", null, stale.length ? `${process.name} was behind on ${stale.length} of ${counted(rows.length, "object")}.` : `${process.name} was up to date on what it watches.`),
    table(rows.slice(0, 5)),
    rows.length > 5 && folded(`${rows.length - 5} more`, () => table(rows.slice(5, maxLines))),
    differences.map((row) => folded(`What it had missed of ${row.lane.name}`, () => diffBlock(row.seen.write, row.truth))));
}

// logsSection shows what the event's process logged just before it and just after.
function logsSection(event) {
  const { events } = view.run;
  const gather = (from, direction, limit) => {
    const found = [];
    for (let seq = from; found.length < limit && Math.abs(events[seq]?.at - event.at) <= 10e3; seq += direction) {
      if (events[seq].type === "log" && events[seq].process === event.process) found.push(events[seq]);
    }
    return found;
  };
  const lines = [...gather(event.seq - 1, -1, 4).reverse(), ...gather(event.seq + 1, 1, 3)];
  return lines.length > 0 && section("Log lines nearby",
    h("div", { class: "nearby" }, lines.map((line) => [link(line), h("span", { class: line.bad ? "error" : "" }, shorten(line.text, 240))])));
}

function renderInspector() {
  const event = view.selected;
  if (!event) return $("inspector").replaceChildren(h("p", { class: "empty" }, "Select an event in the story, the timeline or the list."));
  const { exchange } = event;
  const writes = event.type === "write" ? [event] : event.type === "watch" ? (event.shows ?? []).map((seq) => view.run.events[seq]) : (exchange?.writes ?? []);
  const call = exchange ? [requestSection(exchange), replySection(exchange)] : [];
  const changes = writes.slice(0, 5).map(changeSection);
  const body = event.type === "write" || event.type === "watch" ? [...changes, ...call] : [...call, ...changes];
  $("inspector").replaceChildren(...[headSection(event), event.probes && probesSection(event.probes), ...body, knowledgeSection(event), logsSection(event)].filter(Boolean));
  $("inspector").scrollTop = 0;
  $("spoken").textContent = `${clock(event.at)} ${event.label} ${shorten(event.text, 200)}`;
}

on("select", renderInspector);
