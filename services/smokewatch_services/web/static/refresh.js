// Keeps each element that has an id and data-refresh="SECONDS" equal to what a reload would show.
// One that gives no number follows the others, and stays as it is on a page that has none.

const regions = () => [...document.querySelectorAll("[id][data-refresh]")];
const shown = new Map(regions().map((region) => [region.id, region.innerHTML]));
// A page that answered a form names its own address.
const address = () => document.querySelector("[data-from]")?.dataset.from ?? location.href;
const stale = document.getElementById("stale");
let updated = new Date();

function replace(region, fresh) {
  const html = fresh.innerHTML;
  const selection = getSelection();
  const reading = !selection.isCollapsed && region.contains(selection.anchorNode);
  if (shown.get(region.id) === html || reading) return;
  const focused = region.contains(document.activeElement) && document.activeElement.id;
  const opened = [...region.querySelectorAll("details[id][open]")].map((details) => details.id);
  shown.set(region.id, html);
  region.replaceChildren(...fresh.childNodes);
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

export async function refresh() {
  let trouble = "The server cannot be reached.";
  try {
    const response = await fetch(address(), { signal: AbortSignal.timeout(30_000) });
    if (response.ok || response.status === 404) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      // What was deleted must not stay on the screen.
      if (!response.ok) return location.replace(address());
      for (const region of regions()) replace(region, page.getElementById(region.id));
      document.title = page.title;
      document.dispatchEvent(new Event("refreshed"));
      updated = new Date();
      stale.hidden = true;
      return;
    }
    if (response.status === 401) trouble = "You are signed out: reload to sign in.";
    if (response.status === 503) trouble = "The database is unavailable.";
  } catch {
    // Reported below: a page that has stopped updating must not look quiet.
  }
  const message = `Not updated since ${updated.toLocaleTimeString()}. ${trouble}`;
  if (stale.textContent !== message) stale.textContent = message;
  stale.hidden = false;
}

const seconds = Math.min(...regions().map((region) => Number(region.dataset.refresh) || Infinity));
if (seconds < Infinity) {
  const repeat = () => setTimeout(() => refresh().finally(repeat), seconds * 1000);
  repeat();
}
