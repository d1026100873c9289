"use strict";
// The gold file that an annotator downloads, and may load again to go on.
const goldHeader = "id,bias,annotator";
const choices = ["UI", "MB", "UT", "cannot tell"];
const choiceOf = (cell = "") => choices.find((choice) => choice.toLowerCase() === cell.trim().toLowerCase());

function writeGold(name, answers) {
  const quote = (cell) => `"${cell.replaceAll('"', '""')}"`;
  // The apostrophe keeps a spreadsheet from running the name as a formula. The ids come with theirs.
  const author = /^[=+\-@]/.test(name) ? `'${name}` : name;
  const rows = task.items.flatMap((item, i) => (answers[i] ? [`${quote(item.cell)},${answers[i]},${quote(author)}\n`] : []));
  return `${goldHeader}\n${rows.join("")}`;
}

// goldName differs for any two people: a space becomes a dash, and any other mark its number.
const goldName = (name) => `gold-${name.replace(/[^\p{L}\p{M}\p{N}]/gu, (mark) => (mark === " " ? "-" : `_${mark.codePointAt(0).toString(16)}_`))}.csv`;

// csvRows splits a CSV file into rows of cells, without its blank lines.
function csvRows(text, separator) {
  const cellAndEnd = new RegExp(`(?:"((?:[^"]|"")*)"|([^"${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "y");
  const rows = [];
  let row = [];
  while (cellAndEnd.lastIndex < text.length || row.length > 0) {
    const match = cellAndEnd.exec(text);
    if (!match) throw new Error(`row ${rows.length + 1} is cut short, or has a stray quotation mark`);
    const [, quoted, bare, end] = match;
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === separator) continue;
    if (row.some(Boolean)) rows.push(row);
    row = [];
  }
  return rows;
}

// readGold gives a file's author, its answers by their samples' places, and how many of its rows are of other samples.
// A spreadsheet may have saved it with another separator and other quotes, and without the apostrophes.
function readGold(text) {
  const separator = /^"?id"?([,;\t])"?bias"?\1"?annotator/i.exec(text)?.[1];
  if (!separator) throw new Error(`its first line is not ${goldHeader}`);
  const unguarded = (cell = "") => cell.trim().replace(/^'(?=[=+\-@])/, "");
  const rows = csvRows(text, separator).slice(1).map(([id, answer, author]) => [id, choiceOf(answer), unguarded(author)]);
  const places = new Map([...task.items.map((item, i) => [unguarded(item.cell), i]), ...task.items.map((item, i) => [item.cell, i])]);
  const answers = {};
  let foreign = 0;
  for (const [i, [id, answer, author]] of rows.entries()) {
    if (!answer) throw new Error(`row ${i + 2} has none of the answers ${choices.join(", ")}`);
    if (!author) throw new Error(`row ${i + 2} names no annotator`);
    if (person(author) !== person(rows[0][2])) throw new Error(`row ${i + 2} is of a second annotator`);
    if (places.has(id)) answers[places.get(id)] = answer;
    else foreign++;
  }
  if (foreign === rows.length) throw new Error("it has no answer to any sample of this page");
  return { author: rows[0][2], answers, foreign };
}
