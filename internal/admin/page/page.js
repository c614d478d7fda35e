// Names, errors and bodies come from configs and APIs. They reach the page through textContent only.
"use strict";

const refreshEvery = 2000;
const filterFrom = 8; // sources
const lettersShown = 50;
const findingsShown = 12;
const backfillsShown = 10;
const complaintLasts = 15 * 60_000;
const coverageEvery = 10_000;
const hour = 3_600_000;
const day = 24 * hour;
const tones = { healthy: "good", blocked: "wary", paused: "wary" };
const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
const cards = new Map();
const strips = new WeakMap(); // by card
let actionError = "";
let serverNow = 0;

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

// steadily changes the page, and keeps what is under the pointer in its place: by scrolling, or with room made for that.
function steadily(change) {
  const anchor = [...document.querySelectorAll("header :hover, main :hover")].at(-1);
  const before = anchor?.getBoundingClientRect().top;
  const room = document.documentElement.style;
  change();
  if (!anchor) room.paddingTop = room.minHeight = "";
  const shift = anchor?.getClientRects().length ? anchor.getBoundingClientRect().top - before : 0;
  if (!shift) return;
  const top = scrollY + shift;
  if (top < 0) room.paddingTop = parseFloat(room.paddingTop || 0) - top + "px";
  room.minHeight = top + innerHeight + "px";
  scrollTo(scrollX, top);
}

function notify(text) {
  steadily(() => {
    write(byId("notice"), text);
    byId("notice").hidden = !text;
  });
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
  addStrip(card);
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
  return s.last_error ? `Not stopping the source, last seen ${ago(s.last_error_at)}: ${s.last_error}` : "";
}

function lateText({ events, most_seconds, buckets }) {
  const ages = buckets.filter((b) => b.events).map((b) => {
    return `${b.events.toLocaleString("en")} by up to ${span(1000 * Math.min(b.up_to_seconds ?? Infinity, most_seconds))}`;
  });
  return `${count(events, "event")} came late: ${ages.join(", ")}`;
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
    late: s.lateness ? lateText(s.lateness) : "",
    changed: s.changed ? `${count(s.changed, "event")} came again with other content, which was not delivered` : "",
    "no-coverage": s.no_coverage ? "No record of hours: " + s.no_coverage : "",
    "letter-count": s.dead_letters ? count(s.dead_letters, "dead letter") : "",
    pause: s.phase === "paused" ? "Resume" : "Pause",
  };
  for (const [name, text] of Object.entries(texts)) write(card.querySelector("." + name), text);
  Object.assign(card.dataset, { phase: s.phase, tone: tones[s.health] ?? (s.failing ? "bad" : "") });
  card.dataset.complains = !s.failing && now - Date.parse(s.last_error_at) < complaintLasts;
  card.querySelector(".coverage").hidden = Boolean(s.no_coverage);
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

// The list stands still while one of its exchanges is being read, or pointed at.
async function fillExchanges(card) {
  const list = card.querySelector(".exchanges");
  if (!card.querySelector(".recent").open || list.querySelector("[open], :hover, :focus-visible")) return;
  const { exchanges = [] } = await api("GET", pathOf(card.dataset.name));
  const key = exchanges.map((e) => e.at).join();
  if (list.dataset.key === key) return;
  list.dataset.key = key;
  steadily(() => list.replaceChildren(...(exchanges.length ? exchanges.map(exchangeRow) : ["None yet."])));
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
  steadily(() => arrange(list, rows));
}

const utc = (time) => new Date(time).toISOString().slice(0, 16).replace("T", " ");
const rangeText = ({ from, to }) => `${utc(from)} to ${utc(to)} UTC`;
// The present hour is unread until a poll comes to it, which is no gap.
const isGap = (row) => row?.state === "lost" || (row?.state === "unread" && Date.parse(row.start) + hour <= serverNow);

const viewport = new IntersectionObserver((entries) => {
  for (const { target: card, isIntersecting } of entries) {
    strips.get(card).inView = isIntersecting;
    fillCoverage(card);
  }
}, { rootMargin: "200px" });

function addStrip(card) {
  const [strip, form] = [card.querySelector(".strip"), card.querySelector(".selection")];
  // Rows are by the start of their hour. The anchor is the hours from which a selection extends.
  strips.set(card, { rows: new Map(), anchor: null, inView: false, due: 0, turn: 0, loading: false });
  card.querySelector(".days").onchange = () => reloadCoverage(card);
  strip.onclick = (event) => pick(card, event);
  strip.onkeydown = (event) => stepThrough(card, event);
  for (const type of ["pointerover", "pointerleave", "focusin", "focusout"]) strip.addEventListener(type, (event) => showTip(card, event));
  form.oninput = () => markSelection(card);
  form.onsubmit = (event) => {
    event.preventDefault();
    const { from, to } = selection(card);
    const range = { from: new Date(from), to: new Date(to) };
    if (event.submitter.value === "verify") order(card, "POST", "/verify", range);
    else confirmBackfill(card, range);
  };
  form.onreset = () => {
    form.hidden = true;
    strips.get(card).anchor = null;
    write(card.querySelector(".refusal"), "");
    markSelection(card);
    strip.querySelector("[tabindex='0']")?.focus();
  };
  viewport.observe(card);
}

const states = { unread: "Unread", open: "Open, to be read again for late events", closed: "Closed", lost: "Lost" };

function hourText(row) {
  const start = Date.parse(row.start);
  const figures = count(row.events, "event") + (row.late ? `, ${row.late.toLocaleString("en")} of them late` : "");
  const state = row.state === "lost" ? `Lost: ${row.reason}` : states[row.state] + (row.reason ? `. Read anew after a loss: ${row.reason}` : "");
  return `${utc(start)} to ${utc(start + hour).slice(-5)} UTC\n${figures}\n${state}`;
}

function totalsText(rows) {
  const sum = (member) => rows.reduce((total, row) => total + row[member], 0);
  const gaps = ["lost", "unread"].flatMap((state) => {
    const hours = rows.filter((row) => isGap(row) && row.state === state).length;
    return hours ? `${count(hours, "hour")} ${state}` : [];
  });
  const late = sum("late") ? `, ${sum("late").toLocaleString("en")} late` : "";
  return `${count(sum("events"), "event")}${late}, ${gaps.join(", ") || "no gaps"}`;
}

function dayRow(midnight) {
  const row = fromTemplate("day");
  row.dataset.start = midnight;
  row.firstElementChild.textContent = new Date(midnight).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
  for (let start = midnight; start < midnight + day; start += hour) row.appendChild(fromTemplate("hour")).dataset.start = start;
  return row;
}

// Each day has a line and each hour a place in it, so a new hour moves no other.
function drawStrip(card, rows) {
  const strip = card.querySelector(".strip");
  const byStart = (strips.get(card).rows = new Map(rows.map((row) => [Date.parse(row.start), row])));
  const hadFocus = strip.matches(":focus-within");
  const midnights = [...byStart.keys()].filter((start) => start % day === 0);
  arrange(strip, midnights.map((midnight) => strip.querySelector(`.day[data-start="${midnight}"]`) ?? dayRow(midnight)));
  const peak = Math.max(...rows.map((row) => row.events));
  for (const cell of strip.querySelectorAll(".hour")) {
    const row = byStart.get(Number(cell.dataset.start));
    if (!row) continue;
    Object.assign(cell.dataset, { state: row.state, recovered: Boolean(row.reason) && row.state !== "lost" });
    cell.style.setProperty("--fill", (row.events ? Math.max(12, (100 * row.events) / peak) : 0) + "%");
    cell.setAttribute("aria-label", hourText(row));
  }
  if (!strip.querySelector("[tabindex='0']")) [...strip.querySelectorAll("[data-state]")].at(-1).tabIndex = 0;
  if (hadFocus && !strip.matches(":focus-within")) strip.querySelector("[tabindex='0']").focus({ preventScroll: true }); // its day has gone
  write(card.querySelector(".totals"), totalsText(rows));
  card.querySelector(".totals").dataset.gaps = rows.some(isGap);
  markSelection(card);
  showTip(card);
}

// The tip is for the hour that has just got the focus, else for the one under the pointer, else for the one with the focus.
function showTip(card, event) {
  const tip = card.querySelector(".tip");
  const [pointed, focused] = [card.querySelector(".hour:hover"), card.querySelector(".hour:focus-visible")];
  const cell = event?.type === "focusin" ? (focused ?? pointed) : (pointed ?? focused);
  tip.hidden = !cell;
  if (!cell) return;
  write(tip, cell.getAttribute("aria-label"));
  const centred = cell.offsetLeft + (cell.offsetWidth - tip.offsetWidth) / 2;
  tip.style.left = Math.max(0, Math.min(centred, tip.parentElement.offsetWidth - tip.offsetWidth)) + "px";
  tip.style.top = cell.offsetTop - tip.offsetHeight - 6 + "px";
}

// The whole strip is one stop of the Tab key.
function focusHour(card, cell) {
  card.querySelector(".strip [tabindex='0']").tabIndex = -1;
  cell.tabIndex = 0;
  cell.focus();
}

function stepThrough(card, event) {
  const step = { ArrowLeft: -hour, ArrowRight: hour, ArrowUp: -day, ArrowDown: day }[event.key];
  if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const start = Number(event.target.dataset.start);
  const cell = card.querySelector(`.hour[data-state][data-start="${start + step}"]`);
  if (!cell) return;
  focusHour(card, cell);
  if (!event.shiftKey) return;
  strips.get(card).anchor ??= { from: start, to: start + hour };
  select(card, { from: start + step, to: start + step + hour }, true);
}

// A date stands for its day, and an hour of a gap for the whole gap.
function pick(card, { target, shiftKey }) {
  if (!target.matches("button")) return;
  const { rows } = strips.get(card);
  const isHour = target.matches(".hour");
  let from = Number(target.closest("[data-start]").dataset.start);
  let to = from + hour;
  const inGap = (start) => !shiftKey && isGap(rows.get(from)) && isGap(rows.get(start));
  const inDay = (start) => rows.has(start) && Math.floor(start / day) === Math.floor(from / day);
  const alike = isHour ? inGap : inDay;
  while (alike(from - hour)) from -= hour;
  while (alike(to)) to += hour;
  if (isHour) focusHour(card, target);
  select(card, { from, to }, shiftKey);
}

function select(card, hours, extend) {
  const [strip, form] = [strips.get(card), card.querySelector(".selection")];
  if (!extend || !strip.anchor) strip.anchor = hours;
  form.elements.from.valueAsNumber = Math.min(hours.from, strip.anchor.from);
  form.elements.to.valueAsNumber = Math.max(hours.to, strip.anchor.to);
  form.hidden = false;
  markSelection(card);
}

function selection(card) {
  const { from, to } = card.querySelector(".selection").elements;
  return { from: from.valueAsNumber, to: to.valueAsNumber };
}

function markSelection(card) {
  const { from, to } = selection(card);
  const shown = !card.querySelector(".selection").hidden;
  for (const cell of card.querySelectorAll(".hour")) {
    const start = Number(cell.dataset.start);
    cell.setAttribute("aria-pressed", shown && from < start + hour && start < to);
  }
}

function confirmBackfill(card, range) {
  byId("backfill-name").textContent = card.dataset.name;
  byId("backfill-range").textContent = rangeText(range);
  byId("backfill").onclick = () => {
    byId("confirm-backfill").close();
    order(card, "POST", "/backfills", range);
  };
  byId("confirm-backfill").showModal();
}

// order starts or cancels a job. The source may take a while to agree, and is given one order at a time.
async function order(card, method, path, data) {
  const section = card.querySelector(".coverage");
  if (section.ariaBusy === "true") return;
  section.ariaBusy = true;
  let refusal = "";
  try {
    await api(method, pathOf(card.dataset.name) + path, { data });
  } catch (error) {
    refusal = error.message;
  }
  section.ariaBusy = false;
  steadily(() => write(card.querySelector(".refusal"), refusal));
  reloadCoverage(card);
}

function progressText({ share, seconds_left }, events) {
  return `${Math.floor(100 * share)}%, ${events}, ${seconds_left ? `about ${span(1000 * seconds_left)} left` : "no estimate yet"}`;
}

const verdicts = {
  missing: "events are missing", unread: "never read", different: "the events differ", fewer: "the API has fewer now",
  lost: "a loss is on record", unavailable: "the API did not give all of it",
};

function findingText(f) {
  const counts = `${f.delivered.toLocaleString("en")} delivered, ${f.found.toLocaleString("en")} in the API`;
  return `${utc(f.start)}: ${verdicts[f.verdict] ?? f.verdict}; ${counts}${f.reason ? ` (${f.reason})` : ""}`;
}

// A job is a verify or a backfill, as it is shown. It has a share while it has not ended.
function verifyJob(v) {
  const job = { path: "/verify", what: "Verify", range: v };
  if (v.state === "running") return { ...job, share: v.progress.share, result: progressText(v.progress, count(v.progress.events, "event") + " read") };
  if (v.state === "failed") return { ...job, outcome: "bad", result: "Failed: " + v.error };
  if (v.state === "cancelled") return { ...job, result: "Cancelled" };
  if (!v.result) return { ...job, result: "Done. The command that compared it with an export has the result." };
  const { hours, events, equal } = v.result;
  const pending = hours.filter((f) => f.verdict === "pending").length;
  const faults = hours.filter((f) => f.verdict !== "equal" && f.verdict !== "pending");
  const asOf = `As of ${utc(v.started_at)} UTC, `;
  if (!equal) return { ...job, outcome: "bad", faults, result: `${asOf}not shown to be complete: ${faults.length} of ${count(hours.length, "hour")}` };
  const result = `${asOf}nothing is missing: ${count(events, "event")} in ${count(hours.length, "hour")}`;
  return { ...job, outcome: "good", result: result + (pending ? `, ${pending} of them still being read` : "") };
}

function backfillJob(b, hours) {
  const job = { path: "/backfills/" + encodeURIComponent(b.id), what: b.repairs ? "Repair" : "Backfill", range: b };
  const events = count(b.events, "event") + " delivered";
  const covers = (start) => Date.parse(b.from) < start + hour && start < Date.parse(b.to);
  const lost = hours.filter((row) => row.state === "lost" && covers(Date.parse(row.start))).length;
  if (b.state === "done" && lost) return { ...job, outcome: "bad", result: `Done: ${events}, and ${count(lost, "hour")} still lost` };
  if (b.state === "done") return { ...job, result: "Done: " + events };
  if (b.state === "cancelled") return { ...job, result: `Cancelled at ${utc(b.done)}: ${events}` };
  return { ...job, share: b.share, result: b.state === "queued" ? "Waiting to start" : progressText(b, events) };
}

function jobRow(card, { path, what, range, share, outcome = "", result, faults = [] }) {
  const row = [...card.querySelector(".jobs").children].find((row) => row.dataset.path === path) ?? fromTemplate("job");
  const findings = faults.slice(0, findingsShown).map(findingText);
  if (faults.length > findingsShown) findings.push(`and ${faults.length - findingsShown} more`);
  const texts = { what, range: rangeText(range), result, findings: findings.join("\n") };
  for (const [name, text] of Object.entries(texts)) write(row.querySelector("." + name), text);
  Object.assign(row.dataset, { path, outcome });
  const [stop, selectFaults] = row.querySelectorAll("button");
  const ended = share === undefined;
  if (ended && document.activeElement === stop) row.focus({ preventScroll: true });
  stop.hidden = row.querySelector("progress").hidden = ended;
  stop.onclick = () => order(card, "DELETE", path);
  row.querySelector("progress").value = share ?? 1;
  selectFaults.hidden = !faults.length;
  selectFaults.onclick = () => select(card, { from: Date.parse(faults[0].start), to: Date.parse(faults.at(-1).start) + hour });
  return row;
}

// askJobs returns the last verify, and the backfills that are to come or have ended within a day, newest first.
async function askJobs(path) {
  // A source that has not been verified has none, and so has one that cannot read a range. That one says why when it is asked to.
  const none = (error) => (error.status < 500 ? {} : Promise.reject(error));
  const [verify, { backfills = [] }] = await Promise.all([api("GET", path + "/verify").catch(none), api("GET", path + "/backfills").catch(none)]);
  const recent = backfills.filter((b) => !b.ended_at || serverNow - Date.parse(b.ended_at) < day).reverse();
  return { verify, backfills: recent.filter((b, i) => i < backfillsShown || b.state === "running") };
}

function reloadCoverage(card) {
  Object.assign(strips.get(card), { due: 0, loading: false });
  fillCoverage(card);
}

// Hours are asked for only while their source is in view, and at every refresh only while it has a job.
async function fillCoverage(card) {
  const strip = strips.get(card);
  if (!strip.inView || document.hidden || card.querySelector(".coverage").hidden || strip.loading || performance.now() < strip.due) return;
  strip.loading = true;
  const turn = ++strip.turn;
  const path = pathOf(card.dataset.name);
  const from = new Date((Math.floor(serverNow / day) - card.querySelector(".days").value) * day);
  let jobs = [], hours, failure;
  try {
    const { verify, backfills } = await askJobs(path); // first, so that the hours have all that an ended job has brought
    ({ hours } = await api("GET", `${path}/coverage?from=${from.toISOString()}`));
    jobs = [...(verify.state ? [verifyJob(verify)] : []), ...backfills.map((b) => backfillJob(b, hours))];
  } catch (error) {
    failure = error;
  }
  if (turn !== strip.turn) return;
  strip.loading = false;
  strip.due = failure || jobs.some((job) => "share" in job) ? 0 : performance.now() + coverageEvery;
  card.querySelector(".strip").dataset.stale = Boolean(failure);
  steadily(() => {
    if (failure) return write(card.querySelector(".totals"), "The hours cannot be read: " + failure.message);
    drawStrip(card, hours);
    arrange(card.querySelector(".jobs"), jobs.map((job) => jobRow(card, job)));
  });
}

// Putting back an element that is in its place would drop the reader's selection. One that must move keeps the focus.
function arrange(parent, children) {
  const focused = document.activeElement;
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
}

// Failing sources come first, but none changes its place while the pointer is among them.
function show({ now, sources }) {
  serverNow = Date.parse(now);
  const list = byId("sources");
  const failing = sources.filter((s) => s.failing);
  let ordered = [...failing, ...sources.filter((s) => !s.failing)].map((s) => {
    const card = cards.get(s.name) ?? newCard(s.name);
    fill(card, s, serverNow);
    return card;
  });
  if (list.matches(":hover")) {
    const listed = new Set(ordered);
    ordered = [...new Set([...list.children, ...ordered])].filter((card) => listed.has(card));
  }
  arrange(list, ordered);
  const letters = sources.reduce((sum, s) => sum + s.dead_letters, 0);
  write(byId("overview"), `${count(sources.length, "source")}, ${failing.length || "none"} failing${letters ? ", " + count(letters, "dead letter") : ""}`);
  document.title = (failing.length ? `(${failing.length}) ` : "") + "http_loader";
  byId("filter").hidden = sources.length < filterFrom && !byId("filter").value;
}

async function refresh() {
  try {
    const listing = await api("GET", "");
    steadily(() => show(listing));
    const shown = [...byId("sources").children];
    shown.forEach(fillCoverage); // not awaited: a store that is slow must not hold up the health
    await Promise.all(shown.flatMap((card) => [fillExchanges(card), fillLetters(card)]));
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
byId("leave").onclick = () => byId("confirm-backfill").close();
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
