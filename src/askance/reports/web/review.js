const $ = (id) => document.getElementById(id);
const lines = [...document.querySelectorAll("fieldset")];
const fixes = [...$("correction").children];
const query = new URLSearchParams(location.search);
let rows = 0, number = 0, row = null, line = 0, waiting = 0, unsaved = false, queue = Promise.resolve();

async function call(path, body) {
  const response = await fetch(`${path}?${query}`, body && { method: "PUT", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// One thing at a time, so that fast typing lands on the row that it was meant for. After a failed
// save nothing else happens until that one has gone through.
function then(work) {
  waiting++;
  $("saved").textContent = "Saving…";
  queue = queue.then(async () => {
    try {
      if (unsaved) await save();
      await work();
      $("problem").hidden = true;
    } catch (error) {
      $("problem").textContent = `${unsaved ? "Not saved. " : ""}${error.message} Is askance review still running?`;
      $("problem").hidden = false;
    }
    if (!--waiting) $("saved").textContent = unsaved ? "Not saved" : "Saved";
  });
}

async function save(changes = {}) {
  Object.assign(row, changes);
  unsaved = true;
  draw();
  await call(`/rows/${number}`, row);
  unsaved = false;
}

async function go(to) {
  if (to >= rows) return summarise();
  if (to < 0) return;
  row = await call(`/rows/${to}`);
  [number, line] = [to, 0];
  $("image").replaceWith(Object.assign($("image").cloneNode(), { src: `/images/${to}?${query}` }));
  for (const input of fixes) input.value = row[input.name] || row[input.name.slice(4)];
  document.activeElement.blur();
  draw();
}

function draw() {
  $("place").textContent = `${query.get("rater")} · ${number + 1} of ${rows}`;
  $("question").textContent = row.question || "(nothing)";
  $("answer").textContent = row.answer;
  $("verdicts").hidden = !row.answer;
  $("correction").hidden = row.verdict !== "correct";
  for (const set of lines) {
    set.classList.toggle("current", set === lines[line]);
    for (const button of set.elements) button.ariaPressed = String(row[set.name] === Number(button.value));
  }
  for (const button of $("verdicts").children) button.ariaPressed = String(row.verdict === button.value);
}

async function rate(level) {
  const { name } = lines[line], last = line === lines.length - 1;
  if (!last) line++;
  await save({ [name]: level });
  if (last && !row.answer) await go(number + 1);
}

const corrected = () => Object.fromEntries(fixes.map((input) => [input.name, input.value]));

async function decide(verdict) {
  if (!row.answer) return;
  if (verdict !== "correct") return save({ verdict }).then(() => go(number + 1));
  const saving = save({ verdict, ...corrected() });
  fixes[1].focus();
  fixes[1].select();
  await saving;
}

async function summarise() {
  const found = await call("/summary"), percent = (x) => `${Math.round(100 * x)}%`;
  const said = Object.entries(found.raters).map(([name, count]) => `${name}: ${count} of ${found.rows} rows`);
  if (found.right) said.push(`Found right: ${percent(found.right.mean)} (${percent(found.right.low)} to ${percent(found.right.high)})`);
  for (const [name, { questions, spearman }] of Object.entries(found.judge)) {
    if (questions) said.push(`Spearman with the judge, ${name}: ${spearman ?? "undefined"} on ${questions} questions`);
  }
  $("summary").replaceChildren(...said.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  $("summary").hidden = !said.length;
}

const step = (by) => ((line = Math.max(0, Math.min(lines.length - 1, line + by))), draw());
const KEYS = {
  ...Object.fromEntries([0, 1, 2, 3, 4, 5].map((level) => [level, () => rate(level)])),
  a: () => decide("accept"),
  c: () => decide("correct"),
  d: () => decide("drop"),
  s: () => ($("summary").hidden ? summarise() : ($("summary").hidden = true)),
  ArrowLeft: () => go(number - 1),
  ArrowRight: () => go(number + 1),
  ArrowUp: () => step(-1),
  ArrowDown: () => step(1),
};

// Keys pressed after C, before its box has opened. They are typing, up to Enter or Escape.
let early = null;

async function openCorrection(typed) {
  const opening = decide("correct"), end = typed.findIndex((key) => key === "Enter" || key === "Escape");
  if (early === typed) early = null;
  const edit = (text, key) => (key === "Backspace" ? text.slice(0, -1) : key.length === 1 ? text + key : text);
  const text = (end < 0 ? typed : typed.slice(0, end)).reduce(edit, "");
  if (text) fixes[1].value = text;
  if (end >= 0) fixes[1].blur();
  await opening;
  if (text && row.answer) await save(corrected());
  if (typed[end] === "Enter") await go(number + 1);
}

document.onkeydown = (event) => {
  const { key, target } = event, ends = key === "Enter" || key === "Escape";
  if (!row || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (early) {
    event.preventDefault();
    early.push(key);
    if (ends) early = null;
    return;
  }
  if (target.matches("input")) {
    if (key === "Enter") then(KEYS.ArrowRight);
    if (ends) target.blur();
    return;
  }
  const action = KEYS[key.length === 1 ? key.toLowerCase() : key];
  if (!action) return;
  event.preventDefault();
  if (event.repeat && !key.startsWith("Arrow")) return;
  if (action !== KEYS.c) return then(action);
  const typed = (early = []);
  then(() => openCorrection(typed));
  queue.then(() => early === typed && (early = null));
};

$("work").onclick = ({ target }) => {
  const button = target.closest("button"), set = target.closest("fieldset");
  if (button) then(set ? () => ((line = lines.indexOf(set)), rate(Number(button.value))) : KEYS[button.dataset.key]);
};
$("correction").oninput = () => {
  Object.assign(row, corrected()); // At once, so that a retry sends the whole text.
  then(save);
};
window.onbeforeunload = (event) => void ((unsaved || waiting) && event.preventDefault());

async function start() {
  const found = await call("/start");
  rows = found.rows;
  await go(found.first);
  [$("who").hidden, $("work").hidden] = [true, false];
}

$("who").onsubmit = (event) => {
  event.preventDefault();
  query.set("rater", $("who").elements.rater.value.trim() || "anonymous");
  history.replaceState(null, "", `?${query}`);
  then(start);
};
if (query.get("rater")) then(start);
