// Names, errors and bodies come from configs and APIs. They reach the page through textContent only.
"use strict";

const refreshEvery = 2000;
const filterFrom = 8; // sources
const tones = { healthy: "good", blocked: "wary", paused: "wary" };
const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
const cards = new Map();
let actionError = "";

async function api(method, path) {
  const token = sessionStorage.getItem("token");
  const response = await fetch("api/v1/sources" + path, { method, headers: token ? { Authorization: "Bearer " + token } : {} });
  const body = await response.json();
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

async function act(name, action) {
  try {
    await api("POST", pathOf(name) + "/" + action);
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
    pause: s.phase === "paused" ? "Resume" : "Pause",
  };
  for (const [name, text] of Object.entries(texts)) write(card.querySelector("." + name), text);
  Object.assign(card.dataset, { phase: s.phase, tone: tones[s.health] ?? (s.failing ? "bad" : "") });
  card.querySelector(".run").disabled = ["paused", "stopped", "standby"].includes(s.phase);
  card.querySelector(".pause").disabled = s.phase === "stopped";
  card.hidden = !`${s.name} ${s.health}`.toLowerCase().includes(byId("filter").value.toLowerCase());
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

function show({ now, sources }) {
  const failing = sources.filter((s) => s.failing);
  const ordered = [...failing, ...sources.filter((s) => !s.failing)].map((s) => {
    const card = cards.get(s.name) ?? newCard(s.name);
    fill(card, s, Date.parse(now));
    return card;
  });
  const main = byId("sources");
  if (ordered.length !== main.children.length || ordered.some((card, i) => card !== main.children[i])) {
    main.replaceChildren(...ordered);
  }
  write(byId("overview"), `${count(sources.length, "source")}, ${failing.length || "none"} failing`);
  document.title = (failing.length ? `(${failing.length}) ` : "") + "http_loader";
  byId("filter").hidden = sources.length < filterFrom && !byId("filter").value;
  return Promise.all(ordered.map(fillExchanges));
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
