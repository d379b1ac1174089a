// Shows a chart's values under the pointer or the arrow keys. The pages work without it.

const tip = document.body.appendChild(element("div"));
tip.className = "tip";
tip.setAttribute("role", "status");
let shown = null;
// By plot id, so that the keyboard keeps its place when a chart is redrawn.
const places = new Map();

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const tableOf = (plot) => plot.closest(".chart").querySelector("table");
const lengthOf = (plot) => tableOf(plot).tBodies[0].rows.length;
const copies = (cell) => cell.cloneNode(true).childNodes;

function hide() {
  shown?.plot.querySelector(".cursor").removeAttribute("x");
  tip.replaceChildren();
  tip.removeAttribute("style");
  shown = null;
}

function show(plot, wanted) {
  const length = lengthOf(plot);
  const index = Math.min(Math.max(wanted, 0), length - 1);
  if (shown?.plot === plot && shown.index === index) return;
  hide();
  shown = { plot, index };
  places.set(plot.id, index);
  plot.querySelector(".cursor").setAttribute("x", `${(100 * index) / length}%`);

  const names = tableOf(plot).tHead.rows[0].cells;
  const cells = [...tableOf(plot).tBodies[0].rows[index].cells];
  const first = Number(plot.dataset.column);
  const lines = cells.slice(first, first + Number(plot.dataset.columns)).map((cell) =>
    element("div", element("span", ...copies(names[cell.cellIndex])), " ", element("b", cell.textContent)),
  );
  // In the order of the stack, from the top.
  tip.append(element("b", cells[0].textContent), ...lines.reverse(), ...copies(cells.at(-1)));

  const box = plot.getBoundingClientRect();
  const edge = (column) => box.left + (box.width * column) / length;
  const fits = edge(index + 1) + tip.offsetWidth + 16 < document.documentElement.clientWidth;
  const left = fits ? edge(index + 1) + 8 : Math.max(edge(index) - 8 - tip.offsetWidth, 4);
  Object.assign(tip.style, { left: `${left + scrollX}px`, top: `${box.top + scrollY}px` });
}

function point(event) {
  const plot = event.target.closest(".plot");
  if (!plot) return hide();
  const box = plot.getBoundingClientRect();
  show(plot, Math.floor(((event.clientX - box.left) / box.width) * lengthOf(plot)));
}

document.addEventListener("pointermove", point);
document.addEventListener("pointerdown", point);
document.addEventListener("focusout", (event) => event.target === shown?.plot && hide());
document.addEventListener("focusin", ({ target }) => {
  if (target.matches(".plot:focus-visible")) show(target, places.get(target.id) ?? Infinity);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return hide();
  if (!event.target.matches(".plot") || event.altKey) return;
  const index = places.get(event.target.id) ?? lengthOf(event.target);
  const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: Infinity }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  show(event.target, next);
});
document.addEventListener("refreshed", () => {
  if (!shown || shown.plot.isConnected) return;
  const plot = document.getElementById(shown.plot.id);
  if (plot) show(plot, shown.index);
  else hide();
});

const form = document.getElementById("filters");
// An address that is shared should hold only the filters that are set.
form.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
for (const link of document.querySelectorAll(".masthead nav a")) {
  if (!["/review", "/label"].includes(link.pathname)) link.search = form.dataset.filters;
}
if (matchMedia("(max-width: 40rem)").matches) document.getElementById("narrow").open = false;
