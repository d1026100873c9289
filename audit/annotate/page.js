"use strict";
// What the annotator sees and does. answers.js keeps the answers, and gold.js writes and reads their file.
const byId = (id) => document.getElementById(id);
const items = task.items;
const buttons = [...byId("answers").children];
let annotator = ""; // empty while the page asks who is there
let at = 0;
let storing = true; // whether the browser stored the annotator's name
const undownloaded = new Set(); // who has given answers since their last download

const labelled = (name) => answersOf(name).filter(Boolean).length;

function firstOpen() {
  const answers = answersOf(annotator);
  return items.findIndex((_, i) => !answers[i]);
}

function say(id, text) {
  byId(id).textContent = text;
  byId(id).hidden = !text;
}

// Each picture has an element of its own: one whose address is changed shows its old picture until the new has come.
const pictures = new Map();

function loadPicturesAround(index) {
  const near = [0, 1, 2, 3, -1].map((step) => index + step).filter((i) => items[i]);
  for (const i of pictures.keys()) {
    if (!near.includes(i)) pictures.delete(i);
  }
  for (const i of near.filter((i) => !pictures.has(i))) {
    pictures.set(i, Object.assign(new Image(), { id: "image", alt: "The sample's image", onload: draw, onerror: draw, src: items[i].image }));
  }
}

const loading = () => !pictures.get(at).complete;
const missing = () => !loading() && pictures.get(at).naturalWidth === 0;
// Nobody can judge a picture that they have not seen.
const allowed = (value) => !loading() && (!missing() || value === "cannot tell");

function draw() {
  byId("gate").hidden = Boolean(annotator);
  byId("work").hidden = !annotator;
  byId("session").hidden = !annotator;
  const atRisk = !storing || unstored.size > 0;
  say("warning", atRisk ? "This browser is not saving your answers. Download them before you close the page, and load that file to go on." : "");
  if (annotator) drawSample();
}

function drawSample() {
  const item = items[at];
  const others = task.classes.filter((c) => c !== item.class);
  const given = answersOf(annotator)[at];
  byId("position").textContent = `Sample ${at + 1} of ${items.length}`;
  byId("count").textContent = `${labelled(annotator)} labelled`;
  byId("bar").max = items.length;
  byId("bar").value = labelled(annotator);
  byId("done").hidden = firstOpen() >= 0;
  if (loading()) byId("picture").replaceChildren("Loading the image…");
  else if (missing()) byId("picture").replaceChildren("The image is missing. Keep the images folder beside this page.");
  else byId("picture").replaceChildren(pictures.get(at));
  byId("text").textContent = item.text;
  byId("class").textContent = item.class;
  byId("others").textContent = others.length ? `and not ${others.join(", ")}` : "";
  for (const button of buttons) {
    button.setAttribute("aria-pressed", button.dataset.answer === given);
    button.setAttribute("aria-disabled", !allowed(button.dataset.answer));
  }
}

function show(index) {
  at = Math.min(Math.max(index, 0), items.length - 1);
  loadPicturesAround(at);
  say("notice", "");
  byId("correct").hidden = true;
  draw();
}

// ask never guesses who is there: the next person at this computer would answer over the last one's work.
function ask() {
  annotator = "";
  const known = annotators().map((name) => {
    const textContent = `Go on as ${name} (${labelled(name)} labelled)`;
    return Object.assign(document.createElement("button"), { type: "button", textContent, onclick: () => start(name) });
  });
  byId("known").replaceChildren(...known);
  byId("name").value = "";
  show(0);
  byId("name").focus();
}

function start(name) {
  annotator = name;
  storing = enrol(name);
  byId("annotator").textContent = name;
  document.activeElement.blur();
  show(firstOpen());
}

function startTyped(event) {
  event.preventDefault();
  const name = byId("name").value.trim();
  if (!name) return;
  start(name);
  if (labelled(name) > 0) say("notice", `${name} has answers here already. If they are a namesake's, change annotator and take another name.`);
}

function answer(value) {
  if (!allowed(value)) return;
  record(annotator, { [at]: value });
  undownloaded.add(person(annotator));
  const wasLast = at === items.length - 1;
  show(at + 1);
  if (wasLast) sayWhatIsOpen("That was the last sample");
}

function sayWhatIsOpen(event) {
  const open = items.length - labelled(annotator);
  if (open > 0) say("notice", `${event}. Still without an answer: ${open} of ${items.length}. "First unlabelled" leads there.`);
}

// The second half of a double click would land on the next sample. Touch screens do not count taps, so time tells there.
let lastTap = -Infinity;

function answerByClick(event) {
  const doubleTapMillis = 350;
  const doubleTap = event.pointerType === "touch" && event.timeStamp - lastTap < doubleTapMillis;
  lastTap = event.timeStamp;
  // A button that kept the focus would take Space, with which people scroll, as this answer to the next sample.
  if (event.detail > 0) event.currentTarget.blur();
  if (event.detail <= 1 && !doubleTap) answer(event.currentTarget.dataset.answer);
}

function download() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([writeGold(annotator, answersOf(annotator))], { type: "text/csv" }));
  link.download = goldName(annotator);
  link.click();
  undownloaded.delete(person(annotator));
  sayWhatIsOpen("Your labels so far are downloaded");
}

// adopt fills gaps, and asks about the rest: a file may hold corrections, or be older than the answers that are here.
function adopt({ author, answers, foreign }) {
  if (annotator && person(author) !== person(annotator)) throw new Error(`it holds the answers of ${author}, and you are labelling as ${annotator}`);
  const here = answersOf(author);
  const fresh = Object.entries(answers).filter(([i]) => !here[i]);
  const differing = Object.entries(answers).filter(([i, value]) => here[i] && here[i] !== value);
  record(author, Object.fromEntries(fresh));
  start(annotator || author);
  let outcome = `Answers added from the file: ${fresh.length}.`;
  if (differing.length > 0) outcome += ` Where it differs from this browser's, those were kept: ${differing.length}.`;
  if (foreign > 0) outcome += ` Left out, as they are of other samples: ${foreign}. Keep the file for those.`;
  say("notice", outcome);
  byId("correct").hidden = differing.length === 0;
  byId("correct").onclick = () => {
    record(author, Object.fromEntries(differing));
    show(at);
    say("notice", `Answers replaced by the file's: ${differing.length}.`);
  };
}

async function load() {
  const [file] = byId("file").files;
  if (!file) return;
  try {
    adopt(readGold(await file.text()));
  } catch (error) {
    say("notice", `${file.name} was not loaded: ${error.message}. Choose a file that you downloaded from this page.`);
  }
  byId("file").value = ""; // or the same file could not be chosen again
}

const shortcuts = new Map();

function bind(key, id, action) {
  shortcuts.set(key, action);
  byId(id).onclick = action;
}

bind("arrowleft", "previous", () => show(at - 1));
bind("arrowright", "next", () => show(at + 1));
bind("u", "open", () => show(firstOpen() < 0 ? at : firstOpen()));
bind("d", "download", download);
for (const button of buttons) {
  shortcuts.set(button.dataset.key, () => answer(button.dataset.answer));
  button.onclick = answerByClick;
}
document.addEventListener("keydown", (event) => {
  // A key that is held down must not label samples unseen, and Enter would go on pressing the button last clicked.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  const action = shortcuts.get(event.key?.toLowerCase());
  if (!action || !annotator || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
byId("who").onsubmit = startTyped;
byId("change").onclick = ask;
byId("load").onclick = () => byId("file").click();
byId("file").onchange = load;
window.addEventListener("storage", draw);
window.addEventListener("beforeunload", (event) => {
  if ([...undownloaded].some((who) => unstored.has(who))) event.preventDefault();
});
ask();
