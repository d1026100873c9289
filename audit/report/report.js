"use strict";
const byId = (id) => document.getElementById(id);
const gallery = byId("gallery");
const cards = [...gallery.querySelectorAll("article")];

function update() {
  const [shelf, wantedClass] = [byId("shelf").value, byId("class").value];
  const search = byId("search").value.trim().toLowerCase();
  for (const card of cards) {
    const text = `${card.querySelector(".caption").textContent} ${card.querySelector(".id").textContent}`.toLowerCase();
    card.hidden = !((!shelf || card.dataset.shelf === shelf) && (!wantedClass || card.dataset.class === wantedClass) && text.includes(search));
  }
  byId("shown").textContent = `${cards.filter((card) => !card.hidden).length} of ${cards.length} shown`;
  for (const layer of ["flow", "core"]) gallery.classList.toggle(`no-${layer}`, !byId(layer)?.checked);
}

const filters = gallery.querySelector("form");
filters.addEventListener("input", update);
filters.addEventListener("submit", (event) => event.preventDefault());
update();
