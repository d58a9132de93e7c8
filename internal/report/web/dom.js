// Building elements and putting things into words. Text only ever enters the page as text nodes.

const $ = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const clamp = (n, low, high) => Math.max(low, Math.min(high, n));

// h makes an element. An attribute whose value is a function is an event listener.
function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(2)) {
    if (child || child === 0) element.append(child instanceof Node ? child : printable(String(child)));
  }
  return element;
}

// printable escapes the characters that would hide or reorder text.
function printable(text) {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
}

const shorten = (text, limit) => (text.length > limit ? text.slice(0, limit - 1) + "…" : text);
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// clock gives m:ss or h:mm:ss, with some digits of the second.
function clock(ms, digits = 3) {
  const micros = Math.round(Math.abs(ms) * 1000);
  const seconds = Math.floor(micros / 1e6);
  const two = (n) => String(n % 60).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  const whole = minutes >= 60 ? `${Math.floor(minutes / 60)}:${two(minutes)}` : minutes;
  const fraction = digits ? "." + String(micros % 1e6).padStart(6, "0").slice(0, digits) : "";
  return `${ms < 0 && micros ? "-" : ""}${whole}:${two(seconds)}${fraction}`;
}

function span(ms) {
  if (ms < 1000) return `${+ms.toPrecision(3)}ms`;
  if (ms < 120e3) return `${+(ms / 1e3).toPrecision(3)}s`;
  return ms < 7200e3 ? `${+(ms / 60e3).toPrecision(3)}m` : `${+(ms / 3600e3).toPrecision(3)}h`;
}

for (const button of all(".copy")) {
  button.addEventListener("click", async () => {
    const code = button.previousElementSibling;
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  });
}

// scrollToShow scrolls as little as brings a row into sight, or centres one that was far off.
function scrollToShow(scroller, top, height) {
  const least = clamp(scroller.scrollTop, top + height - scroller.clientHeight, top);
  scroller.scrollTop = Math.abs(least - scroller.scrollTop) > 2 * height ? top - (scroller.clientHeight - height) / 2 : least;
}
