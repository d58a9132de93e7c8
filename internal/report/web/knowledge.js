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

// knowledge returns {lane, seen, truth, stale} for each object that the process follows or has read.
function knowledge(process, moment) {
  const known = sightings(process, moment);
  const rows = [];
  const present = (write) => (write?.name === "DELETED" ? undefined : write);
  for (const lane of view.run.lanes) {
    if (lane.kind !== "object" || (lane.quiet && lane.id !== moment.object)) continue;
    const watches = [...known.watches.values()].filter((call) => covers(call, lane.ref));
    const cached = afterListing(known.cached.get(lane.id), lane, known.listed.get(collectionOf(lane.ref)));
    const told = known.told.get(lane.id);
    // Behind a selector, an object that was never shown may be none of the process's business.
    const followed = watches.some((call) => !isSelective(call) || known.cached.has(lane.id));
    const seen = followed || !told || cached?.by.seq > told.by.seq ? cached : told;
    const truth = writeBefore(lane, moment);
    const stale = present(seen?.write) !== present(truth);
    if ((seen || followed) && (stale || present(truth) || lane.id === moment.object)) rows.push({ lane, seen, truth, stale });
  }
  const rank = (row) => 2 * (row.lane.id === moment.object) + row.stale;
  return rows.sort((a, b) => rank(b) - rank(a));
}
