// Finding a session.

import { el, table } from "./dom.js";
import { api, changed, go, page, submits } from "./route.js";
import { number, time, word } from "./words.js";

/** A choice of namespace. "all" is offered if `chosen` may be missing. */
export function namespaces(names, chosen, withAll) {
  const onchange = ({ target }) => go(changed({ ns: target.value ? target.value.slice(1) : null, after: null }));
  const option = (name) => el("option", { value: `=${name}`, selected: name === chosen }, name || word("(default namespace)"));
  const options = [...new Set([...names, chosen])].filter((name) => name != null).map(option);
  const all = withAll && el("option", { value: "" }, word("All namespaces"));
  return el("select", { id: "ns", "aria-label": word("Namespace"), onchange }, all, options);
}

export async function sessionsPage({ ns, find, after }) {
  const [names, found] = await Promise.all([api("namespaces"), api("sessions", { ns, find, after })]);
  const label = word("Session id, or its start");
  const search = el(
    "form.tools",
    { role: "search", ...submits(({ find }) => go(changed({ find: find || null, after: null }))) },
    namespaces(names, ns, true),
    el("input", { id: "find", name: "find", type: "search", value: find, placeholder: label, "aria-label": label }),
    el("button", word("Find")),
  );
  const rows = found.sessions.map((each) => [
    el("a.strong", { href: page({ session: each.id, ns: each.namespace || null }) }, each.id),
    el("span.muted", each.namespace || "–"),
    time(each.updated),
    number(each.records),
  ]);
  const none = found.next ? "None in these namespaces. Look on the next page." : "No session was found.";
  return [
    el("div.title", el("h1", word("Sessions")), search),
    el("section.card", rows.length ? table(["Session", "Namespace", "Last active", "Records"].map(word), rows) : el("p.empty", word(none))),
    el(
      "p.pager",
      after && el("a", { href: changed({ after: null }) }, word("First page")),
      found.next && el("a", { id: "more", href: changed({ after: found.next }) }, word("Next page")),
    ),
  ];
}
