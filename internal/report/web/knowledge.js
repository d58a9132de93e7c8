// What a process had been shown at a moment, beside what the store held.

const collectionOf = (ref) => `${ref.group ?? ""}/${ref.resource}`;
const covers = (call, ref) => collectionOf(call) === collectionOf(ref) && (!call.namespace || call.namespace === ref.namespace) && (!call.name || call.name === ref.name);

// sightings replays the process's present life up to an event. Operators read what they watch
// from a cache, so lists and deliveries are kept apart from the replies to other requests.
function sightings(process, moment) {
  const { events } = view.run;
  const known = { cached: new Map(), told: new Map(), watches: new Map(), listed: new Map() };
  for (let seq = 0; seq <= moment.seq; seq++) {
    const event = events[seq];
    if (event.process !== process.id) continue;
    if (event.type === "process" && event.name === "started") Object.values(known).forEach((map) => map.clear());
    const call = event.exchange?.call;
    if (event.type !== "reply" && event.type !== "watch") continue;
    if (call.verb === "watch" && event.type === "reply" && !event.bad) known.watches.set(`${collectionOf(call)}/${call.namespace}/${call.name}/${isSelective(call)}`, call);
    if (event.revision && (call.verb === "list" || event.name === "BOOKMARK")) known.listed.set(collectionOf(call), event);
    for (const shown of event.shows ?? []) {
      const write = events[shown];
      (call.verb === "list" || call.verb === "watch" ? known.cached : known.told).set(write.object, { write, by: event });
    }
  }
  return known;
}

const isSelective = (call) => /(^|&)(label|field)Selector=[^&]/.test(call.query ?? "");

// afterListing corrects a sighting for a later list or bookmark that left the object out.
function afterListing(sighting, lane, listing) {
  if (!sighting || !listing || listing.seq <= sighting.by.seq || !covers(listing.exchange.call, lane.ref)) return sighting;
  const then = lane.writes[firstFrom(lane.writes, "revision", listing.revision + 1) - 1];
  if (!then) return undefined;
  return then.name === "DELETED" ? { write: then, by: listing } : sighting;
}

// refusedBasis is the state from which a write was made, if the server refused it as a conflict.
// The cache may well have caught up by the time of the reply.
function refusedBasis({ request, reply } = {}) {
  if (reply?.reply.reason !== "Conflict" || !request?.json) return undefined;
  const body = JSON.parse(request.json);
  const revision = Number(body?.metadata?.resourceVersion ?? body?.preconditions?.resourceVersion);
  const lane = view.run.lanes[request.object ?? 0];
  const write = lane.writes.find((write) => write.revision === revision);
  return write && { lane, seen: { write, by: request }, truth: writeBefore(lane, reply) };
}

// knowledge returns {lane, seen, truth, stale, watched} for each object that the process follows,
// and for the moment's own. A process cannot be behind on what it reads afresh each time.
function knowledge(process, moment) {
  const known = sightings(process, moment);
  const refused = refusedBasis(moment.exchange);
  const rows = [];
  const present = (write) => (write?.name === "DELETED" ? undefined : write);
  for (const lane of view.run.lanes) {
    if (lane.kind !== "object" || (lane.quiet && lane.id !== moment.object)) continue;
    const watches = [...known.watches.values()].filter((call) => covers(call, lane.ref));
    const watched = watches.length > 0;
    if (lane === refused?.lane) {
      rows.push({ ...refused, stale: refused.seen.write !== refused.truth, watched });
      continue;
    }
    if (!watched && lane.id !== moment.object) continue;
    const cached = afterListing(known.cached.get(lane.id), lane, known.listed.get(collectionOf(lane.ref)));
    const told = known.told.get(lane.id);
    // Behind a selector, an object that was never shown may be none of the process's business.
    const followed = watches.some((call) => !isSelective(call) || known.cached.has(lane.id));
    const seen = followed || !told || cached?.by.seq > told.by.seq ? cached : told;
    const truth = writeBefore(lane, moment);
    const stale = watched && present(seen?.write) !== present(truth);
    if ((seen || followed) && (stale || present(truth) || lane.id === moment.object)) rows.push({ lane, seen, truth, stale, watched });
  }
  const rank = (row) => 2 * (row.lane.id === moment.object) + row.stale;
  return rows.sort((a, b) => rank(b) - rank(a));
}
