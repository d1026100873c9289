"use strict";
// The list of samples. samples, previews and reasons are a listing, as finder.go writes it.
const byId = (id) => document.getElementById(id);
const finder = byId("find");
const form = finder.querySelector("form");
const list = finder.querySelector(".cards");
const controls = [...form.querySelectorAll("[name]")];
const facets = ["label", "class", "kind", "shortcut", "flag"];
const pageLength = 24;
let matches = [];

// Case and accents make no difference to a search.
const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const searched = new Map(samples.map((s) => [s, fold(`${s.id} ${s.caption.join("")}`)]));
const valuesOf = (sample, facet) => [sample[facet] ?? []].flat();

const last = Number.MAX_SAFE_INTEGER;
const orders = {
  "": (a, b) => (a.card ?? last) - (b.card ?? last) || b.margin - a.margin,
  margin: (a, b) => a.margin - b.margin,
  firm: (a, b) => b.margin - a.margin,
  stability: (a, b) => (a.stability ?? last) - (b.stability ?? last) || a.margin - b.margin,
  data: () => 0,
};

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// offer adds the values that the samples have to a filter, and hides a filter that has none.
function offer(facet) {
  const select = byId(facet);
  const values = new Set(samples.flatMap((s) => valuesOf(s, facet)));
  for (const option of select.options) values.delete(option.value);
  for (const value of [...values].sort()) select.add(new Option(value, value));
  select.parentElement.hidden = select.options.length === 1;
}

function figuresOf(s) {
  const lines = [
    `gap ${s.gap} · margin ${s.shown}${s.stability ? ` · stability ${s.stability}` : ""}`,
    views.map((view, i) => `${view}\u00a0${s.views[i]}`).join(" · "),
    `image ${s.p[0]} · text ${s.p[1]} · joint ${s.p[2]}`,
  ];
  if (s.odds) lines.unshift(`UI ${s.odds[0]} · MB ${s.odds[1]} · UT ${s.odds[2]}`);
  if (s.parts) lines.push(`strongest: ${s.parts}`);
  return lines.join("\n");
}

// Users' text goes in as text nodes only, so that it is never read as markup.
function cardOf(s) {
  const card = document.importNode(byId("card").content.firstElementChild, true);
  const part = (selector) => card.querySelector(selector);
  if (s.card) {
    part(".frame").replaceWith(document.importNode(byId("gallery").content.children[s.card - 1], true));
  } else if (s.small) {
    part(".frame").replaceChildren(element("img", { className: "preview", src: previews[s.small - 1], alt: "The sample's image" }));
    part(".frame").classList.remove("empty");
  }
  part(".tags .key").classList.add(s.label);
  part(".tags strong").textContent = s.label;
  part(".tags span").textContent = `${s.kind ?? ""} · ${s.class}`;
  part(".caption").append(...s.caption.map((piece, i) => (i % 2 ? element("mark", { textContent: piece }) : piece)));
  part(".why").textContent = `It is ${s.label} because ${reasons[s.why]}.`;
  const marks = [...valuesOf(s, "shortcut"), ...valuesOf(s, "flag")];
  part(".marks").append(...marks.map((textContent) => element("span", { className: "tag", textContent })));
  part(".figures").textContent = figuresOf(s);
  part(".id").textContent = s.id;
  return card;
}

function showMore() {
  const from = list.children.length;
  list.append(...matches.slice(from, from + pageLength).map(cardOf));
  const shown = list.children.length;
  byId("shown").textContent = `${matches.length} of ${samples.length} match${shown < matches.length ? `; the first ${shown} are shown` : ""}`;
  byId("more").hidden = shown === matches.length;
  byId("nothing").hidden = matches.length > 0;
}

function search() {
  const typed = byId("search").value.trim();
  const words = fold(typed).split(/\s+/);
  const chosen = facets.map((facet) => [facet, byId(facet).value]).filter(([, value]) => value);
  const passes = (s) => chosen.every(([facet, value]) => valuesOf(s, facet).includes(value));
  matches = samples.filter((s) => passes(s) && words.every((word) => searched.get(s).includes(word)));
  // The id "17" is also part of a hundred others, so the sample that has exactly it comes first.
  const order = orders[byId("sort").value];
  matches.sort((a, b) => (b.id === typed) - (a.id === typed) || order(a, b));
  byId("filtered").hidden = !samples.some((s) => s.id === typed && !passes(s));
  list.replaceChildren();
  showMore();
  for (const layer of ["flow", "core"]) finder.classList.toggle(`no-${layer}`, !byId(layer)?.checked);
}

// The choices live in the address, so that Back, a reload and a link all lead to the same controls and the same list.
// The history also keeps the list's length, without which the browser could not scroll back to the reader's place.
const address = () => `#${new URLSearchParams(controls.filter((control) => control.value).map((control) => [control.name, control.value]))}`;
const remember = (at = location.href) => history.replaceState({ shown: list.children.length }, "", at);

function readAddress() {
  const choices = new URLSearchParams(location.hash.slice(1));
  for (const control of controls) {
    control.value = choices.get(control.name) ?? "";
    if (control.selectedIndex < 0) control.value = ""; // this run has no such value
  }
  search();
  return controls.some((control) => control.value);
}

function choose() {
  search();
  remember(address());
}

function goToList() {
  finder.scrollIntoView();
  finder.querySelector("h2").focus({ preventScroll: true });
}

// follow shows what the address asks for. Where the reader has been there before, the browser restores the place.
function follow() {
  const visited = history.state;
  const chosen = readAddress();
  while (list.children.length < Math.min(visited?.shown ?? 0, matches.length)) showMore();
  if (chosen && !visited) goToList();
  remember();
}

for (const facet of facets) offer(facet);
form.addEventListener("input", choose);
form.addEventListener("submit", (event) => event.preventDefault());
byId("more").onclick = () => {
  showMore();
  remember();
};
byId("clear").onclick = () => {
  form.reset();
  choose();
};
byId("unfilter").onclick = () => {
  for (const facet of facets) byId(facet).value = "";
  choose();
  byId("search").focus();
};
// A link to the address that the page already has changes nothing, and so would do nothing.
for (const link of document.querySelectorAll("#shortcuts a")) {
  link.onclick = () => {
    if (link.hash === location.hash) goToList();
  };
}
for (const button of document.querySelectorAll(".sheet button")) {
  button.onclick = () => {
    const dialog = byId("enlarged");
    dialog.replaceChildren(button.firstChild.cloneNode());
    dialog.onclick = () => dialog.close();
    dialog.showModal();
  };
}
window.addEventListener("hashchange", follow);
follow();
