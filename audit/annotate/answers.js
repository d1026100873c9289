"use strict";
// Where answers are kept: in the browser's storage, as one list for each annotator, in the order of the samples.
// Pages that are already in use have written under these keys, so the keys and the lists' form must stay.
const prefix = `modbias ${task.key} `;
const person = (name) => name.toLowerCase();

// What the browser refused to store, as some do in private windows or when full: by person, then by sample.
const unstored = new Map();

function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(prefix + key));
  } catch {
    return null;
  }
}

// keep tells whether the browser took the value.
function keep(key, value) {
  try {
    localStorage.setItem(prefix + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

// answersOf reads the storage each time, since another tab may have written to it.
function answersOf(name) {
  const stored = recall(`answers of ${person(name)}`) ?? [];
  return Object.assign(stored, unstored.get(person(name)));
}

// record adds answers, given by their samples' places, to someone's.
function record(name, added) {
  const answers = Object.assign(answersOf(name), added);
  if (keep(`answers of ${person(name)}`, answers)) {
    unstored.delete(person(name));
  } else {
    unstored.set(person(name), { ...unstored.get(person(name)), ...added });
  }
}

// enrol notes how someone spells their name, and tells whether the browser stores anything.
const enrol = (name) => keep(`name of ${person(name)}`, name);

function storedKeys() {
  try {
    return Object.keys(localStorage);
  } catch {
    return [];
  }
}

// annotators names everyone who has answers here.
function annotators() {
  const start = `${prefix}answers of `;
  const stored = storedKeys().filter((key) => key.startsWith(start)).map((key) => key.slice(start.length));
  const people = [...new Set([...stored, ...unstored.keys()])].sort();
  // Earlier pages kept the spelling of the last name only.
  const last = recall("name") ?? "";
  return people.map((who) => recall(`name of ${who}`) ?? (person(last) === who ? last : who));
}
