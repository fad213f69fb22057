// Watching a claim or an answer being worked on, then opening the claims of the answer.

import { $, $$, complain, notify, patch, request } from "./page.js";

const WATCH_MS = 400;
const isWide = matchMedia("(width > 900px)");
const { id } = $("#task").dataset;

async function watch(shown = "") {
  try {
    const { url, stamp, regions } = await request(`tasks/${id}?${new URLSearchParams({ stamp: shown })}`);
    if (url) return url === location.pathname ? location.reload() : location.replace(url);
    patch(regions);
    if (!shown) notify("");
    if ($("#cancel")) setTimeout(watch, WATCH_MS, stamp);
  } catch (error) {
    complain(error);
    if (error.status !== 404) setTimeout(watch, 5 * WATCH_MS);
  }
}

let opening;

// The address remembers the open claim, so that Back from contesting it returns here.
async function open(mark) {
  opening?.abort();
  opening = new AbortController();
  const { regions } = await request(`tasks/${id}/parts?at=${mark.dataset.at}`, null, opening.signal);
  patch(regions);
  const same = (other) => other.dataset.at === mark.dataset.at;
  for (const other of $$("[data-at]")) other.ariaCurrent = same(other) ? "true" : null;
  history.replaceState(null, "", `#at-${mark.dataset.at}`);
  $("aside").classList.add("open");
  $("aside").scrollTop = 0;
  if (!isWide.matches) mark.scrollIntoView({ behavior: "smooth" }); // The sheet would cover it.
}

const tryOpening = (mark) => open(mark).catch((error) => error.name === "AbortError" || complain(error));
const close = () => $("aside").classList.remove("open");

addEventListener("click", (event) => {
  const mark = event.target.closest("[data-at]");
  if (mark) {
    event.preventDefault();
    tryOpening(mark);
  } else if (event.target.closest(".close")) close();
  else if (event.target.id === "cancel") {
    request(`tasks/${id}/cancel`, {}).then(({ url }) => location.replace(url), complain);
  }
});
addEventListener("keydown", ({ key }) => key === "Escape" && $("aside") && close());

if ($("#cancel")) watch();
const marks = $$("[data-at]");
const first = isWide.matches && (marks.find((mark) => mark.matches(".tone-attack")) ?? marks[0]);
const wanted = marks.find((mark) => mark.hash === location.hash) ?? first;
if (wanted) tryOpening(wanted);
