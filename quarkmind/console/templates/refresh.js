// Keeps the page current without moving what is being read. The server has escaped everything,
// and parsing runs no script.
const PAUSE = 1500;
const find = (selector, root = document) => root.querySelector(selector);
const [live, more, follow] = ["#live", "#more", "#follow"].map((selector) => find(selector));
let latest;

async function load(address, seconds) {
  const response = await fetch(address, { signal: AbortSignal.timeout(seconds * 1000) });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// Changes only what differs, so that focus, selection and opened details stay.
function update(shown, fresh, hold) {
  if (shown.nodeName !== fresh.nodeName || shown.id !== fresh.id) return shown.replaceWith(fresh.cloneNode(true));
  if (shown.nodeType !== Node.ELEMENT_NODE) return shown.data === fresh.data || (shown.data = fresh.data);
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    value === null ? shown.removeAttribute(name) : shown.setAttribute(name, value);
  }
  if (hold && shown.id === "rows" && shown.children.length) return updateHeld(shown, fresh);
  const named = new Map([...shown.children].map((child) => [child.id, child]));
  const kept = new Set([...fresh.children].map((child) => child.id));
  for (const [id, child] of named) if (id && !kept.has(id)) child.remove();
  fresh.childNodes.forEach((child, n) => {
    const here = shown.childNodes[n] ?? null;
    const same = child.id ? named.get(child.id) : here && !here.id && here;
    if (!same) return shown.insertBefore(child.cloneNode(true), here);
    if (same !== here) shown.insertBefore(same, here);
    update(same, child, hold);
  });
  while (shown.childNodes.length > fresh.childNodes.length) shown.lastChild.remove();
}

// New rows wait for the reader. A row stays if newer ones pushed it out, and goes if it was erased.
function updateHeld(shown, fresh) {
  const arrived = new Map([...fresh.children].map((row) => [row.id, row]));
  let pushedOut = "full" in fresh.dataset;
  for (const row of [...shown.children].reverse()) {
    if (arrived.has(row.id)) {
      update(row, arrived.get(row.id));
      pushedOut = false;
    } else if (!pushedOut) row.remove();
  }
}

function show(hold) {
  if (latest) update(live, latest, hold);
  if (!more) return;
  const waiting = [...(latest?.querySelectorAll("#rows > *") ?? [])].filter((row) => !document.getElementById(row.id));
  more.disabled = !waiting.length;
  more.textContent = waiting.length ? `Show ${waiting.length} new` : "Nothing new";
}

function markStale(stale) {
  live.classList.toggle("stale", stale);
  Object.assign(find("#stale"), { hidden: !stale, textContent: `Out of date: what follows is from ${live.dataset.at}.` });
}

function markUnknown(text) {
  find("#status").className = "unknown";
  find("#status b").textContent = "Not known.";
  find("#status b + span").textContent = text;
}

async function refreshStatus() {
  try {
    update(find("#status"), find("#status", await load("status", 6)));
  } catch {
    markUnknown("The console does not answer. It last did at");
    markStale(true);
  }
}

async function refreshContent() {
  const fresh = await load(location.href, 45).then((page) => find("#live", page), () => null);
  const failed = !fresh || ("problem" in fresh.dataset && !("problem" in live.dataset));
  if (!failed) {
    latest = fresh;
    show(!follow?.checked);
  }
  markStale(failed);
}

// A slow query is asked for less often: `rest` times as long as it took.
async function repeat(refresh, rest) {
  for (let took = 0; ; ) {
    await new Promise((resume) => setTimeout(resume, Math.max(PAUSE, Math.min(rest * took, 20_000))));
    const began = performance.now();
    if (!document.hidden) await refresh();
    took = performance.now() - began;
  }
}

// A hidden page is not refreshed, so it must not come back green.
document.addEventListener("visibilitychange", () => document.hidden ? markUnknown("It was last checked at") : refreshStatus());
more?.addEventListener("click", () => show(false));
repeat(refreshStatus, 0);
repeat(refreshContent, 2);
