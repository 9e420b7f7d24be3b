// Config versions, and how each did.

import { el, table } from "./dom.js";
import { api, changed, go, submits } from "./route.js";
import { namespaces } from "./sessions.js";
import { number, percent, plain, time, word } from "./words.js";

const name = (version) => (version == null ? word("unversioned") : `v${version}`);

function live({ current, canary, share }) {
  return canary ? `${name(current)} ${percent(1 - share)} · ${name(canary)} ${percent(share)}` : `${name(current)} 100%`;
}

function rate(found) {
  if (!found) return el("span.muted", "–");
  const at = (share) => `${100 * share}%`;
  return [
    el("b", percent(found.rate)),
    " ",
    el("small.muted", `${percent(found.low)}–${percent(found.high)}, n=${number(found.count)}`),
    el("div.interval", { style: { "--low": at(found.low), "--high": at(found.high), "--rate": at(found.rate) } }),
  ];
}

function results(report) {
  if (!report.length) return el("p.empty", word("There are no turns in this namespace."));
  const headings = ["Scene", "Version", "Sessions", "Turns", "Completed", "Violated", "Satisfied", "Mean tokens", "Cached", "Cost"];
  const rows = report.toSorted((a, b) => a.scene.localeCompare(b.scene)).map((row) => [
    el("b", row.scene),
    name(row.version),
    number(row.sessions),
    number(row.turns),
    ...[row.completed, row.violated, row.satisfied].map(rate),
    number(row.mean_tokens),
    (row.estimated ? "≈ " : "") + percent(row.cached_share),
    row.cost == null ? "–" : `$${row.cost.toFixed(4)}`,
  ]);
  const note = "Rates have 95% confidence intervals. ≈ marks a share that is partly estimated, for lack of recorded usage.";
  return [table(headings.map(word), rows), el("p.footnote", word(note))];
}

function diff(text) {
  const kinds = { "+": "span.added", "-": "span.removed" };
  const lines = text.split("\n").map((line) => el(kinds[line[0]] ?? "span", `${line}\n`));
  return el("details", el("summary", word("What changed")), el("pre.diff", lines));
}

function history(log) {
  if (!log.length) return el("p.empty", word("Nothing was pushed here. Add a version with: ctxmode config push FILE --store STORE"));
  const rows = log.toReversed().map((entry) => [
    time(entry.at),
    word(entry.action),
    el("b", name(entry.version)),
    live(entry),
    [entry.note, entry.diff && diff(entry.diff)],
  ]);
  return table(["Time", "Action", "Version", "Then live", "Note"].map(word), rows);
}

export async function versionsPage({ ns = "", model }) {
  const [names, { log, report }] = await Promise.all([api("namespaces"), api("versions", { ns, model })]);
  const now = log.length && el("p.muted", plain("Live now: {0}", live(log.at(-1))));
  const label = word("Model, for scenes that name none");
  const tools = el(
    "form.tools",
    submits(({ model }) => go(changed({ model: model.trim() || null }))),
    namespaces(["", ...names], ns, false),
    el("input", { id: "model", name: "model", type: "search", value: model, placeholder: label, "aria-label": label }),
    el("button", word("Price")),
  );
  return [
    el("div.title", el("h1", word("Versions")), now, tools),
    el("section.card", el("h2", word("Results by scene and version")), results(report)),
    el("section.card", el("h2", word("History")), history(log)),
  ];
}
