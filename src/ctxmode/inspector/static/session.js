// One session: its charts, its turns, and the chosen turn.

import { timeline, tokenChart } from "./charts.js";
import { detail, pinList } from "./detail.js";
import { el, spaced } from "./dom.js";
import { chip, setScenes, toTurn } from "./parts.js";
import { api, changed, go, submits } from "./route.js";
import { answer } from "./trace.js";
import { count, number, plain, time, word } from "./words.js";

function title(view, session, turn) {
  const counts = [
    count(session.turns, "{0} turn", "{0} turns"),
    count(session.scene_count, "{0} scene", "{0} scenes"),
    count(session.folds, "{0} fold", "{0} folds"),
    time(session.updated),
  ];
  const ask = ({ q }) => go(changed(q.trim() ? { q, at: turn } : { q: null, at: null }));
  const form = el(
    "form.tools",
    { role: "search", ...submits(ask) },
    el("label", { for: "q" }, word("Where did this go?")),
    el("input", { id: "q", name: "q", type: "search", value: view.q, maxlength: 500, placeholder: word("A phrase that the model forgot") }),
    el("button", word("Trace")),
  );
  return el("div.title", el("h1", view.session), el("p.muted", spaced([view.ns, ...counts], " · ")), turn && form);
}

function badges(row) {
  const found = [
    [row.rewound, "warn", plain("rewound")],
    [row.moved, "warn", plain("moved")],
    [row.switched, "mode", `→ ${row.mode}`],
    [row.change === "fold", "folded", row.folded ? plain("folded {0}", row.folded) : plain("fold")],
    [row.change === "rebuild", "folded", plain("rebuilt")],
    [row.shortened.length, "warn", plain("shortened")],
    [row.pinned, "pin", plain("pinned")],
    [row.recalled.length, "note", plain("recalled {0}", row.recalled.length)],
    [row.lent.length, "note", plain("loan")],
  ];
  return found.map(([shown, kind, text]) => shown && el(`span.badge.${kind}`, text));
}

function turnList(rows, turn, { turns, page }) {
  const item = (row) =>
    el(
      row.rewound ? "a.rewound" : "a",
      { id: `turn-${row.turn}`, href: toTurn(row.turn), "aria-current": row.turn === turn && "true", tabindex: row.turn === turn ? 0 : -1 },
      el("span.number", String(row.turn)),
      el("span.facts", chip(row.scene), badges(row), el("span.tokens", number(row.tokens))),
      el("bdi.text", row.role === "user" ? row.text : `${word(row.role)}: ${row.text}`),
    );
  const step = (id, label, sign, to) => {
    const onclick = () => go(toTurn(Math.min(Math.max(to, 1), turns)));
    const disabled = to < turn ? turn === 1 : turn === turns;
    return el("button.quiet", { id, onclick, title: word(label), "aria-label": word(label), "aria-disabled": disabled && "true" }, sign);
  };
  const jump = el("input", { id: "jump", name: "turn", type: "number", min: 1, max: turns, value: turn, required: "", "aria-label": word("Go to turn") });
  const steps = el(
    "div.steps",
    turns > page && step("earlier", "Earlier page", "«", turn - page),
    step("previous", "Previous turn (←)", "‹", turn - 1),
    el("form", submits(({ turn }) => go(toTurn(Number(turn)))), jump),
    step("next", "Next turn (→)", "›", turn + 1),
    turns > page && step("later", "Later page", "»", turn + page),
  );
  return el("section.card.list", el("div.heading", el("h2", word("Turns")), steps), el("nav.turns", { "aria-label": word("Turns") }, rows.map(item)));
}

export async function sessionPage(view) {
  const ask = (name, values) => api(name, { ns: view.ns, session: view.session, ...values });
  const session = await ask("session");
  setScenes(session.scenes.map(([name]) => name));
  if (!session.turns) {
    const pins = pinList(await ask("pins", { page: view.pins }), view);
    return [title(view, session, 0), el("section.card", el("p.empty", word("This session has no turns yet.")), el("div.panel", pins))];
  }
  const turn = Number(view.turn ?? session.turns);
  const upto = turn + ((session.turns - turn) % session.page); // pages are counted from the end, so the last is full
  const [chosen, rows, pins, trace] = await Promise.all([
    ask("turn", { turn: view.turn ?? turn }),
    turn >= 1 && turn <= session.turns && ask("turns", { turn: upto }),
    view.tab === "pins" && ask("pins", { page: view.pins }),
    view.q?.trim() && ask("trace", { q: view.q, turn: view.at ?? turn }),
  ]);
  return [
    title(view, session, turn),
    trace && answer(trace, view.q),
    el("section.card.charts", timeline(session, turn), tokenChart(rows, turn)),
    el("div.split", turnList(rows, turn, session), detail(chosen, pins, session, view)),
  ];
}
