// Showing objects, and the differences between two states of one.

const maxLines = 400;

// parseObject leaves out the record of field owners, which is longer than most objects.
function parseObject(json) {
  const object = JSON.parse(json ?? "{}");
  delete object?.metadata?.managedFields;
  return object;
}

// flatten maps the path of each leaf to its value. Items of a list go by their name or type if they have one each.
function flatten(value, path = "", leaves = new Map()) {
  if (value === null || typeof value !== "object" || !Object.keys(value).length) return path ? leaves.set(path, JSON.stringify(value)) : leaves;
  if (!Array.isArray(value)) {
    for (const [key, child] of Object.entries(value)) flatten(child, path ? `${path}.${key}` : key, leaves);
    return leaves;
  }
  const names = value.map((item) => item?.name ?? item?.type);
  const named = names.every((name) => typeof name === "string") && new Set(names).size === names.length;
  value.forEach((item, i) => flatten(item, `${path}[${named ? names[i] : i}]`, leaves));
  return leaves;
}

function block(lines) {
  const shown = lines.slice(0, maxLines).map(([text, style]) => h("span", { class: style ?? "" }, shorten(text, 4000)));
  return h("pre", { tabindex: 0 }, shown, lines.length > maxLines && h("span", { class: "muted" }, `… ${counted(lines.length - maxLines, "more line")}`));
}

const textBlock = (text) => block(text.split("\n").map((line) => [line]));
const jsonBlock = (json) => textBlock(JSON.stringify(parseObject(json), null, 2));

// diffBlock compares the states that two writes left. Either may be missing.
function diffBlock(older, newer) {
  const [before, after] = [older, newer].map((write) => flatten(parseObject(write?.json)));
  const lines = [];
  for (const path of new Set([...after.keys(), ...before.keys()])) {
    if (before.get(path) === after.get(path) || path === "metadata.resourceVersion") continue;
    if (before.has(path)) lines.push([`- ${path}: ${before.get(path)}`, "removed"]);
    if (after.has(path)) lines.push([`+ ${path}: ${after.get(path)}`, "added"]);
  }
  return lines.length ? block(lines) : h("p", { class: "muted" }, "No field differs.");
}
