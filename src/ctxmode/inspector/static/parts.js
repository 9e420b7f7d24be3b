// Small pieces that several parts of the session page show.

import { el } from "./dom.js";
import { changed } from "./route.js";
import { ending, plain, t, time, word } from "./words.js";

const COLOURS = 8;
let order = [];

/** Scenes get their colours in this order; any beyond it are grey. */
export const setScenes = (names) => (order = names);
export const colour = (scene) => (order.includes(scene) ? `var(--scene-${order.indexOf(scene) % COLOURS})` : "var(--muted)");
export const chip = (scene) => el("span.chip", { style: { "--colour": colour(scene) } }, el("bdi", scene));

export const toTurn = (turn) => changed({ turn });
export const turnLink = (turn) => (turn ? el("a", { href: toTurn(turn) }, plain("turn {0}", turn)) : word("the next turn"));

export function pinEnd({ ended, expires }) {
  const when = time(ended.cause === "expiry" ? expires : ended.at);
  const by = ended.by && [" ", t("Now: “{0}”", el("bdi", ended.by))];
  return [t("{0} at {1}, as of {2}.", el("b", ending(ended.cause)), when, turnLink(ended.turn)), by];
}
