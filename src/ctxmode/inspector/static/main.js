// The frame around every page: navigation, language, theme, the token, and errors.

import { el } from "./dom.js";
import { changed, go, here, page, submits } from "./route.js";
import { sessionPage } from "./session.js";
import { sessionsPage } from "./sessions.js";
import { versionsPage } from "./versions.js";
import { language, word } from "./words.js";

const root = document.documentElement;
const [header, main] = ["header", "main"].map((tag) => document.querySelector(tag));
const dark = matchMedia("(prefers-color-scheme: dark)");
let latest = 0;

function choice(name, value, label) {
  const onclick = () => {
    localStorage.setItem(name, value);
    go(changed({ [name]: value }));
  };
  return el("button.quiet", { id: name, onclick }, label);
}

function frame(view) {
  root.lang = language() === "zh" ? "zh-Hans" : "en";
  root.dataset.theme = view.theme ?? localStorage.getItem("theme") ?? (dark.matches ? "dark" : "light");
  document.title = view.session ? `${view.session} · ctxmode` : "ctxmode";
  const versions = view.page === "versions";
  const link = (id, label, values, current) => el("a", { id, href: page(values), "aria-current": current && "page" }, word(label));
  return [
    el("a.brand", { href: page({}) }, el("img", { src: "icon.svg", alt: "" }), "ctxmode"),
    el("nav", link("sessions", "Sessions", {}, !versions), link("versions", "Versions", { page: "versions", ns: view.ns }, versions)),
    language() === "zh" ? choice("lang", "en", "English") : choice("lang", "zh", "中文"),
    root.dataset.theme === "dark" ? choice("theme", "light", word("Light")) : choice("theme", "dark", word("Dark")),
  ];
}

function failure(error) {
  if (error.status !== 401) {
    const text = error.status ? error.message : word("The inspector does not answer. Start it again, then reload.");
    return el("p.card.notice", { role: "alert" }, text);
  }
  const save = ({ token }) => {
    sessionStorage.setItem("token", token.trim());
    render();
  };
  return el(
    "form.card.notice",
    submits(save),
    el("p", { role: "alert" }, word(sessionStorage.getItem("token") ? "That token is wrong." : "This inspector needs its token.")),
    el("input", { id: "token", name: "token", type: "password", autocomplete: "current-password", required: "", pattern: "[ -~]+", "aria-label": word("Token") }),
    el("button", word("Open")),
  );
}

async function render() {
  const [view, mine] = [here(), ++latest];
  const top = frame(view);
  if (!header.firstChild) header.append(...top);
  main.setAttribute("aria-busy", "true");
  const build = view.page === "versions" ? versionsPage : view.session ? sessionPage : sessionsPage;
  const content = await build(view).catch((error) => {
    if (!error.status) console.error(error);
    return failure(error);
  });
  if (mine !== latest) return;
  const [focused, scrolled] = [document.activeElement?.id, main.querySelector(".turns")?.scrollTop];
  header.replaceChildren(...top);
  main.replaceChildren(...[content].flat().filter(Boolean));
  main.removeAttribute("aria-busy");
  reveal(main.querySelector(".turns"), scrolled);
  const id = focused?.startsWith("turn-") ? main.querySelector(".turns [aria-current]")?.id : focused;
  if (id) document.getElementById(id)?.focus({ preventScroll: true });
}

/** Keep the list where it was, unless the chosen turn would be out of sight. */
function reveal(list, scrolled) {
  const row = list?.querySelector("[aria-current]");
  if (!row) return;
  list.scrollTop = Math.min(Math.max(scrolled ?? 0, row.offsetTop + row.offsetHeight - list.clientHeight), row.offsetTop);
}

const KEYS = { ArrowLeft: "previous", k: "previous", ArrowRight: "next", j: "next" };
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = event.key === "/" ? main.querySelector("[type=search]") : document.getElementById(KEYS[event.key]);
  if (!target) return;
  event.preventDefault();
  if (event.key === "/") target.select();
  else target.click();
});
addEventListener("hashchange", render);
dark.addEventListener("change", render);
render();
