"use strict";
const byId = (id) => document.getElementById(id);
const items = task.items;
const buttons = [...byId("answers").children];
let annotator = "";
let answers = [];
let at = 0;
let unsaved = false;

function notify(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
}

// A browser may refuse storage, as some do in private windows.
function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(`modbias ${task.key} ${key}`));
  } catch {
    return null;
  }
}

function keep(key, value) {
  try {
    localStorage.setItem(`modbias ${task.key} ${key}`, JSON.stringify(value));
  } catch {
    unsaved = true;
  }
}

const answersKey = () => `answers of ${annotator.toLowerCase()}`;
const labelled = () => answers.filter(Boolean).length;
const firstOpen = () => items.findIndex((_, i) => !answers[i]);

function show(index) {
  at = Math.min(Math.max(index, 0), items.length - 1);
  const item = items[at];
  const others = task.classes.filter((c) => c !== item.class);
  byId("position").textContent = `Sample ${at + 1} of ${items.length}`;
  byId("count").textContent = `${labelled()} labelled`;
  byId("bar").max = items.length;
  byId("bar").value = labelled();
  byId("image").src = item.image;
  byId("text").textContent = item.text;
  byId("class").textContent = item.class;
  byId("others").textContent = others.length ? `and not ${others.join(", ")}` : "";
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.answer === answers[at]);
  if (unsaved) notify("This browser is not saving your answers. Download them before you close the page.");
  else notify(firstOpen() < 0 ? "All samples are labelled. Download your labels and hand the file back." : "");
}

function start(name) {
  annotator = name;
  answers = recall(answersKey()) ?? [];
  keep("name", name);
  byId("name").value = name;
  byId("work").hidden = false;
  byId("who").querySelector("button").textContent = "Change";
  document.activeElement.blur();
  show(firstOpen());
}

function answer(value) {
  answers = recall(answersKey()) ?? answers; // another tab may have added some
  answers[at] = value;
  keep(answersKey(), answers);
  show(at + 1);
}

function download() {
  const quote = (cell) => `"${cell.replaceAll('"', '""')}"`;
  const name = /^[=+\-@]/.test(annotator) ? `'${annotator}` : annotator;
  const rows = items.flatMap((item, i) => (answers[i] ? [`${quote(item.cell)},${answers[i]},${quote(name)}\n`] : []));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["id,bias,annotator\n", ...rows], { type: "text/csv" }));
  link.download = `gold-${annotator.replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  link.click();
}

const actions = {
  arrowleft: (byId("previous").onclick = () => show(at - 1)),
  arrowright: (byId("next").onclick = () => show(at + 1)),
  u: (byId("open").onclick = () => show(firstOpen() < 0 ? at : firstOpen())),
  d: (byId("download").onclick = download),
};
for (const button of buttons) actions[button.dataset.key] = button.onclick = () => answer(button.dataset.answer);

document.addEventListener("keydown", (event) => {
  const action = actions[event.key.toLowerCase()];
  // A key that is held down must not label samples unseen.
  if (!action || !annotator || event.target === byId("name") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
byId("who").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = byId("name").value.trim();
  if (name) start(name);
});
byId("image").addEventListener("error", () => notify("The image is missing. Keep the images folder beside this page."));
window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

const known = recall("name");
if (known) start(known);
else byId("name").focus();
