"use strict";
// The gold file that an annotator downloads, and may load again to go on.
const goldHeader = "id,bias,annotator";
const choices = ["UI", "MB", "UT", "cannot tell"];

function writeGold(name, answers) {
  const quote = (cell) => `"${cell.replaceAll('"', '""')}"`;
  // The apostrophe keeps a spreadsheet from running the name as a formula. The ids come with theirs.
  const author = /^[=+\-@]/.test(name) ? `'${name}` : name;
  const rows = task.items.flatMap((item, i) => (answers[i] ? [`${quote(item.cell)},${answers[i]},${quote(author)}\n`] : []));
  return `${goldHeader}\n${rows.join("")}`;
}

// csvRows splits a CSV file into rows of cells, without its blank lines.
function csvRows(text) {
  const cellAndEnd = /(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r?\n|$)/y;
  const rows = [];
  let row = [];
  while (cellAndEnd.lastIndex < text.length || row.length > 0) {
    const match = cellAndEnd.exec(text);
    if (!match) throw new Error(`row ${rows.length + 1} is cut short, or has a stray quotation mark`);
    const [, quoted, bare, end] = match;
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === ",") continue;
    if (row.some(Boolean)) rows.push(row);
    row = [];
  }
  return rows;
}

// readGold gives a file's author, its answers by their samples' places, and how many of its rows are of other samples.
function readGold(text) {
  if (!text.startsWith(goldHeader)) throw new Error(`its first line is not ${goldHeader}`);
  const rows = csvRows(text).slice(1);
  const places = new Map(task.items.map((item, i) => [item.cell, i]));
  const answers = {};
  let foreign = 0;
  for (const [i, [id, answer, author]] of rows.entries()) {
    if (!choices.includes(answer)) throw new Error(`row ${i + 2} has none of the answers ${choices.join(", ")}`);
    if (!author?.trim()) throw new Error(`row ${i + 2} names no annotator`);
    if (person(author) !== person(rows[0][2])) throw new Error(`row ${i + 2} is of a second annotator`);
    if (places.has(id)) answers[places.get(id)] = answer;
    else foreign++;
  }
  if (foreign === rows.length) throw new Error("it has no answer to any sample of this page");
  return { author: rows[0][2].trim().replace(/^'(?=[=+\-@])/, ""), answers, foreign };
}
