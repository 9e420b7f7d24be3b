// The answer to "where did this go?", in sentences.

import { el, marked, spaced } from "./dom.js";
import { chip, pinEnd, turnLink } from "./parts.js";
import { changed } from "./route.js";
import { cause, count, part, percent, plain, t, word } from "./words.js";

const CAUSES = {
  folded: "Its message was folded away.",
  shortened: "Its message was shortened to fit.",
  emptied: "Its tool result was cleared to make room.",
  "crowded out": "It was crowded out of the summary.",
  dropped: "It was in a note or the memory block, which a fold rewrote.",
  cleared: "The scene was cleared.",
  prompt: "The prompt or tools changed.",
};

const pinned = (pin) => [t("The pin “{0}”: ", el("bdi", pin.text)), pinEnd(pin)];

function why(found) {
  if (found.cause === "pin") return pinned(found.pin);
  if (found.cause === "moved") return t("Its turn was moved to {0}.", chip(found.scene));
  if (found.cause === "rebuilt") return t("The request was rebuilt: {0}.", cause(found.why ?? "config"));
  const fold = found.budget && t("Cause: {0} (budget {1} tokens, mode {2}).", cause(found.why), found.budget, found.mode);
  return spaced([word(CAUSES[found.cause]), fold]);
}

function elsewhere(found, trace) {
  const text = found.pinned ? "It is pinned in {0} only (before {1}), not in {2}." : "It was filed in {0} at {1}, not in {2}.";
  const routed = found.reason && t("Routed there because {0} (confidence {1}).", word(found.reason), percent(found.confidence));
  return spaced([t(text, chip(found.scene), turnLink(found.turn), chip(trace.scene)), routed]);
}

const SENTENCES = {
  present: (found) => t("It is in this request: {0}.", found.places.map(part).join(word(", "))),
  left: (found) =>
    spaced([
      t(found.seen ? "It left the request at {0}." : "It was said, but was already missing from {0}.", turnLink(found.turn)),
      why(found),
      found.seen && t("It was last there in {0}.", turnLink(found.seen)),
    ]),
  verbatim: (found) => spaced([t("The original wording left at {0}.", turnLink(found.turn)), why(found)]),
  pin: (found) => pinned(found.pin),
  elsewhere,
  rewound: (found) => t("It was said in {0}, which was rewound before {1}.", turnLink(found.said), turnLink(found.turn)),
  later: (found) => t("It came only after this request, in {0}.", turnLink(found.turn)),
  unsent: () => word("It is in the log, but was not in this scene's requests up to this turn."),
  nowhere: () => word("It is nowhere in this session. Try fewer words: the match is exact, but for case and spacing."),
};

export function answer(trace, phrase) {
  const mention = (each) => el("li", turnLink(each.turn), chip(each.scene), el("span.muted", word(each.role)), el("bdi", marked(each.text, phrase)));
  return el(
    trace.findings[0].kind === "present" ? "section.card.answer.present" : "section.card.answer",
    { role: "status" },
    el(
      "div.heading",
      el("h2", t("“{0}” in {1}", el("bdi", phrase), turnLink(trace.turn))),
      el("span.muted", count(trace.count, "said in {0} message", "said in {0} messages")),
      el("a.end", { href: changed({ q: null, at: null }) }, plain("Close")),
    ),
    trace.findings.map((found) => el("p.finding", SENTENCES[found.kind](found, trace))),
    trace.count && el("ul", trace.mentions.map(mention)),
  );
}
