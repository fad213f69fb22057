// The tree on the review page: keeping it in step with the ledger, folding it, and its sliders.

import { $, $$, POLL_MS, complain, keyed, notify, patch, request } from "./page.js";

// A key has no single release: a run of presses ends with Enter, with leaving the slider, or with this pause.
const PAUSE_MS = 900;
const tree = $("#tree");
const { id, revision, stamp } = $("#review").dataset;

let stored = { revision: Number(revision), stamp, regions: { tree: tree.innerHTML, status: $("#status").innerHTML } };
let turn = Promise.resolve();
let sending = 0;
let queued = 0;
let moving = null;

export const ask = (path, body, signal) => request(`verifications/${id}/${path}`, body, signal);
export const revisionShown = () => stored.revision;
export const settled = () => turn;
export const cardsShown = () => $$(".card", tree).filter((card) => card.checkVisibility());

function show(regions) {
  const focused = document.activeElement;
  const cards = focused.closest("#tree li") ? cardsShown() : [];
  const place = cards.indexOf(focused.closest(".card"));
  const neighbours = cards.slice(place).filter((card) => card.closest("section") === focused.closest("section"));
  const heirs = [...neighbours, ...cards.slice(0, place).reverse(), focused.closest("[tabindex]")];
  patch(regions);
  refold();
  for (const slider of $$("input", tree)) if (slider !== moving) slider.value = slider.defaultValue;
  if (document.activeElement === focused) return;
  const shown = heirs.map((heir) => document.getElementById(heir?.id)).find((heir) => heir?.checkVisibility());
  (shown ?? $(".claim")).focus({ preventScroll: true });
}

// Answers may come out of order. While a score is held, or on its way, its slider stays where it was put.
function take(answer = {}) {
  if (answer.regions && answer.revision >= stored.revision) {
    const { tree, status, ...rest } = answer.regions;
    stored = { ...answer, regions: { tree, status } };
    show(rest);
  }
  if (!moving && !queued) show(stored.regions);
  if (answer.notice) notify(answer.notice);
  return answer;
}

// Words that are sent again keep their key, even if the news has meanwhile shown what they did.
export async function send(path, fields, { signal, ...seen } = {}) {
  const { body, forget } = keyed(path === "conversation" ? fields : { revision: stored.revision, ...fields });
  sending += 1;
  try {
    const answer = await ask(path, { revision: stored.revision, ...seen, ...body }, signal);
    forget();
    return take(answer);
  } catch (error) {
    take(await news());
    throw error;
  } finally {
    sending -= 1;
  }
}

// Quick edits go one after another, so that "drag, then undo" means just that.
export function sendInTurn(edits) {
  queued += 1;
  turn = turn.then(async () => {
    await send("edits", { edits }).catch(complain);
    queued -= 1;
    take();
  });
}

function news() {
  return ask(`news?revision=${stored.revision}&stamp=${stored.stamp}`).catch((error) => {
    if (error.status === 404) showDeleted();
    return {};
  });
}

function showDeleted() {
  clearInterval(polling);
  $("#deleted").hidden = false;
  for (const control of $$("#review :is(button, input), .tabs button, #undo, #save")) control.disabled = true;
  document.body.classList.add("deleted");
}

async function poll() {
  if (document.hidden || moving || sending) return;
  const answer = await news();
  if (answer.regions && !moving && !sending) take(answer);
}

const polling = setInterval(poll, POLL_MS);
document.addEventListener("visibilitychange", poll);
addEventListener("beforeunload", (event) => (sending || moving) && event.preventDefault());

// Folding hides the arguments under an argument. It changes nothing in the record.

const folded = new Set();

export function fold(card, closed = !folded.has(card.id)) {
  if (closed && $(".fold", card)) folded.add(card.id);
  else folded.delete(card.id);
  refold();
}

export function foldAll(closed) {
  folded.clear();
  if (closed) for (const button of $$(".fold")) folded.add(button.closest(".card").id);
  refold();
}

export function reveal(card) {
  let row = card.closest("li");
  for (let level = Infinity; row; row = row.previousElementSibling) {
    if (Number(row.ariaLevel) >= level) continue;
    level = Number(row.ariaLevel);
    folded.delete($(".card", row).id);
  }
  refold();
}

function refold() {
  let hiddenBelow = Infinity;
  for (const row of $$("li[aria-level]", tree)) {
    row.hidden = Number(row.ariaLevel) > hiddenBelow;
    if (row.hidden) continue;
    const closed = folded.has($(".card", row).id);
    hiddenBelow = closed ? Number(row.ariaLevel) : Infinity;
    $(".fold", row)?.setAttribute("aria-expanded", !closed);
  }
}

// Moving a base score asks the server for a preview. Letting go commits it as one edit.

let pointer = "up";
let previewing = false;
let pause;

const rescoring = (slider) => [{ op: "set_score", target: slider.closest(".card").dataset.id, score: slider.valueAsNumber }];

// One request at a time, always for the newest position.
async function keepPreviewing() {
  if (previewing) return;
  previewing = true;
  let shown;
  while (moving && shown !== JSON.stringify(rescoring(moving))) {
    const [slider, edits] = [moving, rescoring(moving)];
    shown = JSON.stringify(edits);
    await turn;
    const answer = await ask("preview", { edits }).catch(complain);
    if (answer && moving === slider) show(answer.regions);
  }
  previewing = false;
}

// Only the server knows whether the score differs from the stored one: an earlier edit may still be on its way.
function letGo({ commit }) {
  if (!moving) return;
  const slider = moving;
  clearTimeout(pause);
  moving = null;
  if (commit) sendInTurn(rescoring(slider));
  else take();
}

tree.addEventListener("input", ({ target: slider }) => {
  if (pointer === "given up") return take();
  if (slider !== moving) letGo({ commit: true });
  moving = slider;
  clearTimeout(pause);
  if (pointer === "up") pause = setTimeout(letGo, PAUSE_MS, { commit: true });
  keepPreviewing();
});
tree.addEventListener("pointerdown", () => {
  letGo({ commit: true });
  pointer = "down";
});
tree.addEventListener("focusout", ({ target }) => target === moving && letGo({ commit: true }));

for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => {
    pointer = "up";
    letGo({ commit: type === "pointerup" });
  });
}
addEventListener("keydown", ({ key }) => {
  if (!moving || !["Enter", "Escape"].includes(key)) return;
  if (key === "Escape" && pointer === "down") pointer = "given up";
  letGo({ commit: key === "Enter" });
});
