// Shortcuts, and the claim on an open alert. Every action is a plain form and works without this.

import { refresh } from "./refresh.js";

const RENEW_MS = 20_000;
const find = (selector) => document.querySelector(selector);

// A control names its own key in aria-keyshortcuts.
const keysOn = find("#keys-on");
keysOn.checked = localStorage.getItem("shortcuts") !== "off";
keysOn.onchange = () => localStorage.setItem("shortcuts", keysOn.checked ? "on" : "off");
find("#show-keys").onclick = () => find("#keys").showModal();

function move(step) {
  const rows = [...document.querySelectorAll(".alerts a")];
  rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
}

function press(key) {
  const control = key === "o" ? find("main a[target]") : find(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  control?.[control.matches("select, textarea") ? "focus" : "click"]();
  return Boolean(control);
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const chord = event.ctrlKey || event.metaKey;
  const typing = target.matches("textarea, input");
  const choosing = target.matches("select");
  if (find("dialog[open]")) return;
  if (key === "Escape") return target.blur();
  if (key === "Enter" && (choosing || (typing && chord))) {
    event.preventDefault();
    return target.closest(".card").querySelector("button").click();
  }
  // In a list of labels a letter picks a label, but a digit still moves to another list.
  if (!keysOn.checked || chord || event.altKey || typing || (choosing && !/^\d$/.test(key))) return;
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  // A key that is held down must not go on to act on the next page.
  if (!event.repeat && press(key)) event.preventDefault();
});

const save = find("#save-labels");
save?.form.addEventListener("input", () => {
  const changed = [...save.form.querySelectorAll("select")].some(
    (select) => !select.selectedOptions[0].defaultSelected,
  );
  save.firstChild.textContent = changed ? "Save correction" : "Confirm labels";
});

// A claim is renewed only while somebody uses the page, so a forgotten tab holds nothing.
const alertId = find("[data-alert]")?.dataset.alert;
let claimedAt = -Infinity;
let submitting = false;
let sent = Promise.resolve();

// In turn, so that a slow claim cannot undo a release. A refresh shows a refusal or an outage.
function send(action) {
  const request = {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRF-Token": find("meta[name=csrf]").content },
    body: JSON.stringify({ action }),
    signal: AbortSignal.timeout(30_000),
  };
  sent = sent.then(() => fetch(`/api/alerts/${alertId}`, request)).catch(() => {});
  return sent;
}

function claim() {
  if (submitting || document.hidden || !find("#claimable")) return;
  if (performance.now() - claimedAt < RENEW_MS) return;
  claimedAt = performance.now();
  send("claim").then(refresh);
}

if (alertId) {
  claim();
  for (const type of ["keyup", "pointermove", "scroll", "visibilitychange"]) {
    document.addEventListener(type, claim, { passive: true });
  }
  addEventListener("pageshow", () => (submitting = false));
  addEventListener("submit", (event) => (submitting = event.target.method === "post"));
  document.addEventListener("click", (event) => {
    const leaving = event.target.closest("a[href]:not([target])");
    if (!leaving || !find("#claimable") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    submitting = true;
    send("release").then(() => location.assign(leaving.href));
  });
}
