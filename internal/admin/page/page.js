// Names, errors and bodies come from configs and APIs. They reach the page through textContent only.
"use strict";

const refreshEvery = 2000;
const filterFrom = 8; // sources
const lettersShown = 50;
const tones = { healthy: "good", blocked: "wary", paused: "wary" };
const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
const cards = new Map();
let actionError = "";

async function api(method, path, { data, reviver } = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: "Bearer " + token } : {};
  const response = await fetch("api/v1/sources" + path, { method, headers, body: JSON.stringify(data) });
  const body = JSON.parse(await response.text(), reviver);
  if (!response.ok) throw Object.assign(new Error(body.error), { status: response.status });
  return body;
}

const pathOf = (name) => "/" + encodeURIComponent(name);

function span(ms) {
  const s = Math.max(0, Math.round(ms / 1000));
  if (s < 120) return s + " s";
  if (s < 7200) return Math.round(s / 60) + " min";
  return s < 172800 ? Math.round(s / 3600) + " h" : Math.round(s / 86400) + " days";
}

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// Rewriting a text that has not changed would drop the reader's selection.
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function notify(text) {
  write(byId("notice"), text);
  byId("notice").hidden = !text;
}

async function act(name, action, data) {
  try {
    await api("POST", pathOf(name) + "/" + action, { data });
    actionError = "";
  } catch (error) {
    actionError = `${name}: ${error.message}`;
  }
  await refresh();
}

function confirmReset(name) {
  byId("confirm-name").textContent = name;
  byId("reset").onclick = () => {
    byId("confirm").close();
    act(name, "reset");
  };
  byId("confirm").showModal();
}

function newCard(name) {
  const card = fromTemplate("source");
  card.dataset.name = card.querySelector(".name").textContent = name;
  card.querySelector(".run").onclick = () => act(name, "poll");
  card.querySelector(".pause").onclick = () => act(name, card.dataset.phase === "paused" ? "resume" : "pause");
  card.querySelector(".reset").onclick = () => confirmReset(name);
  card.querySelector(".recent").ontoggle = refresh;
  card.querySelector(".dead-letters").ontoggle = refresh;
  card.querySelector(".retry-all").onclick = () => act(name, "dead-letters/retry");
  cards.set(name, card);
  return card;
}

function plot(card, minutes) {
  const peak = Math.max(...minutes);
  const bars = minutes.map((n, x) => (n ? `M${x} 20h.8v-${Math.max(1, (20 * n) / peak)}h-.8z` : ""));
  const caption = peak ? `Last hour, at most ${peak.toLocaleString("en")} a minute` : "No records in the last hour";
  card.querySelector(".plot path").setAttribute("d", bars.join(""));
  card.querySelector(".plot").setAttribute("aria-label", caption);
  write(card.querySelector(".peak"), caption);
}

function errorText(s, ago) {
  if (s.failing) return `${count(s.consecutive_failures, "failure")} in a row: ${s.last_error}`;
  return s.last_error ? `Last error, ${ago(s.last_error_at)}: ${s.last_error}` : "";
}

function fill(card, s, now) {
  const ago = (time) => (time ? span(now - Date.parse(time)) + " ago" : "never");
  const waiting = s.phase === "waiting" && s.next_poll;
  const texts = {
    health: s.health,
    records: s.records.toLocaleString("en"),
    "last-record": ago(s.last_record),
    "last-success": ago(s.last_success),
    lag: s.watermark ? span(now - Date.parse(s.watermark)) : "–",
    "next-poll": waiting ? "in " + span(Date.parse(s.next_poll) - now) : s.phase === "fetching" ? "under way" : "–",
    reading: s.reading ? "Reading " + s.reading : "",
    error: errorText(s, ago),
    loss: s.lost_ranges ? `${count(s.lost_ranges, "loss report")}, the last: ${s.last_loss}` : "",
    "letter-count": s.dead_letters ? count(s.dead_letters, "dead letter") : "",
    pause: s.phase === "paused" ? "Resume" : "Pause",
  };
  for (const [name, text] of Object.entries(texts)) write(card.querySelector("." + name), text);
  Object.assign(card.dataset, { phase: s.phase, tone: tones[s.health] ?? (s.failing ? "bad" : "") });
  card.querySelector(".run").disabled = ["paused", "stopped", "standby"].includes(s.phase);
  card.querySelector(".pause").disabled = s.phase === "stopped";
  // A node that stands by has no count, and reads the queue when it is asked to.
  card.querySelector(".dead-letters").hidden = !s.dead_letters && s.phase !== "standby";
  card.querySelector(".retry-all").disabled = s.phase === "standby";
  card.hidden = !`${s.name} ${s.health} ${texts["letter-count"]}`.toLowerCase().includes(byId("filter").value.toLowerCase());
  plot(card, s.records_per_minute);
}

const headerLines = (header) => Object.entries(header ?? {}).map(([name, values]) => `${name}: ${values.join(", ")}`);

function exchangeRow(e) {
  const row = fromTemplate("exchange");
  const blocks = [
    [`${e.method ?? ""} ${e.url}`.trim(), ...headerLines(e.request_header)], [e.request_body],
    e.status ? [`Status ${e.status}`, ...headerLines(e.header)] : [], [e.body],
    [e.error && "Error: " + e.error], [e.why && "Next: " + e.why],
  ];
  row.dataset.failed = Boolean(e.error);
  row.querySelector("time").textContent = new Date(e.at).toLocaleTimeString();
  row.querySelector(".status").textContent = e.status || (e.error ? "failed" : "read");
  row.querySelector(".outcome").textContent = `${count(e.records, "record")} in ${Math.round(e.seconds * 1000)} ms`;
  row.querySelector(".url").textContent = e.url;
  row.querySelector("pre").textContent = blocks.map((lines) => lines.join("\n")).filter(Boolean).join("\n\n");
  return row;
}

// The list stands still while one of its exchanges is being read.
async function fillExchanges(card) {
  const list = card.querySelector(".exchanges");
  if (!card.querySelector(".recent").open || list.querySelector("[open]")) return;
  const { exchanges = [] } = await api("GET", pathOf(card.dataset.name));
  const key = exchanges.map((e) => e.at).join();
  if (list.dataset.key === key) return;
  list.dataset.key = key;
  list.replaceChildren(...(exchanges.length ? exchanges.map(exchangeRow) : ["None yet."]));
}

function confirmDrop(name, letter) {
  byId("drop-name").textContent = `the ${letter.kind} ${letter.id} of ${name}`;
  byId("drop").onclick = () => {
    byId("confirm-drop").close();
    act(name, "dead-letters/drop", { ids: [letter.id] });
  };
  byId("confirm-drop").showModal();
}

function letterText(l) {
  const local = (time) => new Date(time).toLocaleString();
  const times = `Set aside ${local(l.since)}, failed ${count(l.tries, "time")}, next try ${l.due ? local(l.due) : "due"}`;
  return [l.name, l.reason, times].filter(Boolean).join("\n");
}

// Numbers keep their digits, which a double would not hold.
const exactly = (_, value, context) => (typeof value === "number" && JSON.rawJSON ? JSON.rawJSON(context.source) : value);

async function fillEvent(row, name, letter) {
  let event;
  try {
    const { dead_letters } = await api("GET", `${pathOf(name)}/dead-letters/${encodeURIComponent(letter.id)}`, { reviver: exactly });
    event = JSON.stringify(dead_letters[0].event, null, 2);
  } catch (error) {
    event = "The event cannot be shown: " + error.message;
  }
  write(row.querySelector("pre"), letterText(letter) + "\n\n" + event);
}

function letterRow(card, letter) {
  const name = card.dataset.name;
  const row = fromTemplate("letter");
  row.querySelector(".id").textContent = row.dataset.id = letter.id;
  row.querySelector(".kind").textContent = letter.kind;
  row.querySelector(".reason").textContent = [letter.name, letter.reason].filter(Boolean).join(": ");
  row.querySelector("pre").textContent = letterText(letter);
  row.querySelector(".retry").onclick = () => act(name, "dead-letters/retry", { ids: [letter.id] });
  row.querySelector(".drop").onclick = () => confirmDrop(name, letter);
  row.querySelector(".buttons").hidden = card.dataset.phase === "standby";
  row.ontoggle = () => row.open && letter.kind === "event" && fillEvent(row, name, letter);
  return row;
}

// A row that has not changed stays as it is, and one that has stays open.
async function fillLetters(card) {
  const section = card.querySelector(".dead-letters");
  if (section.hidden || !section.open) return;
  const note = section.querySelector(".letters-note span");
  let letters;
  try {
    letters = (await api("GET", pathOf(card.dataset.name) + "/dead-letters")).dead_letters;
  } catch (error) {
    return write(note, "They cannot be read: " + error.message);
  }
  const more = letters.length > lettersShown ? `, of which the oldest ${lettersShown} are shown` : "";
  write(note, letters.length ? `${letters.length.toLocaleString("en")} set aside while the source goes on${more}.` : "None.");
  const list = section.querySelector(".letters");
  const rows = letters.slice(0, lettersShown).map((letter) => {
    const key = JSON.stringify([letter, card.dataset.phase === "standby"]);
    const old = [...list.children].find((row) => row.dataset.id === letter.id);
    if (old?.dataset.key === key) return old;
    const row = letterRow(card, letter);
    row.dataset.key = key;
    row.open = Boolean(old?.open);
    return row;
  });
  arrange(list, rows);
}

// Putting back an element that is in its place would drop the reader's focus.
function arrange(parent, children) {
  if (children.length !== parent.children.length || children.some((child, i) => child !== parent.children[i])) {
    parent.replaceChildren(...children);
  }
}

function show({ now, sources }) {
  const failing = sources.filter((s) => s.failing);
  const ordered = [...failing, ...sources.filter((s) => !s.failing)].map((s) => {
    const card = cards.get(s.name) ?? newCard(s.name);
    fill(card, s, Date.parse(now));
    return card;
  });
  arrange(byId("sources"), ordered);
  const letters = sources.reduce((sum, s) => sum + s.dead_letters, 0);
  write(byId("overview"), `${count(sources.length, "source")}, ${failing.length || "none"} failing${letters ? ", " + count(letters, "dead letter") : ""}`);
  document.title = (failing.length ? `(${failing.length}) ` : "") + "http_loader";
  byId("filter").hidden = sources.length < filterFrom && !byId("filter").value;
  return Promise.all(ordered.flatMap((card) => [fillExchanges(card), fillLetters(card)]));
}

async function refresh() {
  try {
    await show(await api("GET", ""));
    byId("sign-in").hidden = true;
    notify(actionError);
  } catch (error) {
    if (error.status !== 401) return notify(`The process does not answer, so what is shown is old: ${error.message}`);
    byId("sign-in").hidden = false;
    write(byId("overview"), "");
    notify(sessionStorage.getItem("token") ? "That token was refused." : "");
  }
}

byId("cancel").onclick = () => byId("confirm").close();
byId("keep").onclick = () => byId("confirm-drop").close();
byId("filter").oninput = refresh;
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  event.target.reset();
  refresh();
};
(async function keepFresh() {
  await refresh();
  setTimeout(keepFresh, refreshEvery);
})();
