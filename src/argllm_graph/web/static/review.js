// The review page around its tree: buttons, the editor, the conversation, sign-off and keys.

import { $, $$, attachments, complain, notify, onSubmit } from "./page.js";
import { ask, cardsShown, fold, foldAll, reveal, revisionShown, send, sendInTurn, settled } from "./tree.js";

const aside = $("aside");
let cardInHand = $(".claim").id;

// In a narrow window the side panel is a sheet, which shows one of its parts.
function openSheet(part) {
  aside.classList.toggle("open", Boolean(part));
  if (part) aside.dataset.part = part;
  for (const tab of $$("[data-tab]")) tab.ariaExpanded = tab.dataset.tab === part;
  showLatestTurn();
}

function backToTree() {
  openSheet(null);
  (cardsShown().find((card) => card.id === cardInHand) ?? $(".claim")).focus();
}

// The model may take a while, and other edits need not wait for it.
let arguing;

async function argueFurther(edits, card) {
  if (!arguing) {
    arguing = new AbortController();
    const stopping = { stays: true, stop: () => arguing.abort() };
    notify(`The model is arguing about ${card.matches(".claim") ? "the claim" : card.dataset.id}…`, stopping);
    $("#review").ariaBusy = true;
    await send("edits", { edits }, { signal: arguing.signal }).catch(complain);
    arguing = $("#review").ariaBusy = null;
    if (card.isConnected) reveal(card);
  } else notify("The model is still arguing about another argument.", { stays: true, stop: () => arguing.abort() });
}

$("#tree").addEventListener("focusin", ({ target }) => (cardInHand = target.closest(".card")?.id ?? cardInHand));

addEventListener("click", ({ target, detail: clicks }) => {
  const link = target.closest("a[href^='#argument-']");
  if (link) {
    openSheet(null);
    reveal(document.getElementById(link.getAttribute("href").slice(1)));
  }
  const button = target.closest("button");
  // The second half of a double click would land on whichever card has moved into this place.
  if (!button || (clicks > 1 && button.matches(".card [data-edits], .flip button"))) return;
  const { edits, about, slow, tab, say } = button.dataset;
  if (button.matches(".fold")) fold(button.closest(".card"));
  else if (button.dataset.foldAll) foldAll(button.dataset.foldAll === "true");
  else if (button.matches(".close")) openSheet(null);
  else if (tab) openSheet(button.ariaExpanded === "true" ? null : tab);
  else if (say) talk(say, []).catch(complain);
  else if (about) openEditor(button);
  else if (slow !== undefined) argueFurther(JSON.parse(edits), button.closest(".card"));
  else if (edits && button.ariaDisabled !== "true") sendInTurn(JSON.parse(edits));
});

// The editor adds or rewords an argument. The model's score is only ever shown: saving takes another press.

const editor = $("#editor");
const [text, score, reason] = ["text", "score", "reason"].map((name) => $(`#editor-${name}`));
let draft;
let scoring;
let storing = false;

const needsScore = () => draft.edit.op === "add" && !score.value.trim();
const nameAction = () => ($(".primary", editor).textContent = needsScore() ? "Have it scored" : "Save");

function openEditor(button) {
  const { about, add } = button.dataset;
  const card = document.getElementById(`argument-${about}`);
  const edit = add ? { op: "add", parent: about, relation: add } : { op: "reword", target: about };
  const wording = card.dataset.text;
  // A draft that Esc closed by accident is still there when the same button is pressed again.
  if (JSON.stringify([edit, wording]) !== JSON.stringify([draft?.edit, draft?.wording])) {
    $("form", editor).reset();
    text.value = add ? "" : wording;
    $("#editor-effect").textContent = "";
    draft = { edit, wording, card, revision: revisionShown() };
  }
  $("#editor-title").textContent = add ? button.title || button.textContent : `Reword ${about}`;
  $("#editor-about").textContent = wording;
  $("#editor-about").hidden = $("#editor-scoring").hidden = !add;
  $(".problem", editor).textContent = "";
  nameAction();
  editor.showModal();
  text.focus();
}

async function proposeScore(edit) {
  scoring = new AbortController();
  const proposed = await ask("score", { edits: [edit] }, scoring.signal);
  score.value ||= proposed.score;
  $("#editor-effect").textContent = proposed.effect;
  nameAction();
  score.select();
}

onSubmit($("form", editor), text, async () => {
  const edit = { ...draft.edit, text: text.value, reason: reason.value.trim() || undefined };
  if (needsScore()) return proposeScore(edit);
  if (edit.op === "add") edit.score = score.value;
  $("#editor-cancel").disabled = storing = true;
  try {
    await send("edits", { revision: draft.revision, edits: [edit] });
  } catch (error) {
    editor.showModal();
    throw error;
  } finally {
    $("#editor-cancel").disabled = storing = false;
  }
  editor.close();
  if (draft.card.isConnected) reveal(draft.card);
  draft = null;
});

editor.addEventListener("input", () => {
  $("#editor-effect").textContent = "";
  nameAction();
});
editor.addEventListener("cancel", (event) => storing && event.preventDefault());
editor.addEventListener("close", () => scoring?.abort());
$("#editor-cancel").addEventListener("click", () => {
  draft = null;
  scoring?.abort();
  editor.close();
});

// The conversation. The server keeps it, and takes a message only as a reply to the turn that is shown.

const words = $("#words");
const objection = $("#objection");
const uploads = attachments(objection, () => openSheet("talk"));
let talking;

// A long answer is read from its start. A proposal's buttons must be in view.
function showLatestTurn() {
  const latest = $("#turns > :last-child");
  if (latest) $("#turns").scrollTop = $(".proposal", latest) ? $("#turns").scrollHeight : latest.offsetTop;
}

async function talk(said, files) {
  if (talking) throw new Error("The last message is still being read.");
  talking = new AbortController();
  $("#talk").ariaBusy = true;
  try {
    await settled();
    const after = $("#turns > :last-child")?.dataset.turn;
    await send("conversation", { words: said, files }, { after, signal: talking.signal });
  } finally {
    talking = $("#talk").ariaBusy = null;
    showLatestTurn();
  }
}

onSubmit(objection, words, async () => {
  const files = await uploads();
  if (!words.value.trim() && !files.length) return;
  await talk(words.value, files);
  words.value = "";
  $(".attached", objection).replaceChildren();
});
$("#stop").addEventListener("click", () => talking?.abort());

// A score that was changed gives a new proposal, so that its effect is seen before it counts.
const otherScore = ({ elements: { score } }) => score && score.value !== score.defaultValue && score.value.trim();

$("#turns").addEventListener("input", ({ target: { form } }) => {
  $(".primary", form).textContent = otherScore(form) ? "Try it" : "Yes";
});
$("#turns").addEventListener("submit", (event) => {
  event.preventDefault();
  talk(otherScore(event.target) || "yes", []).catch(complain);
});
showLatestTurn();

onSubmit($("#signing"), $("#signing-reason"), async (button) => {
  await settled();
  await send("sign-off", { decision: button.value, reason: $("#signing-reason").value.trim() || null });
  $("#signing-reason").value = "";
  $("#next")?.focus();
}, () => false);

// Each key presses a button that is also on the page.

function actionFor(key, card) {
  if (key === "u") return () => $("#undo").click();
  if (key === "n") return () => $("#next")?.click();
  if (key === "?") return () => $("#keys").togglePopover();
  if (key === "o") return () => (openSheet("talk"), words.focus());
  if (!card) return null;
  const cards = cardsShown();
  if (key === "arrowdown") return () => cards[cards.indexOf(card) + 1]?.focus();
  if (key === "arrowup") return () => cards[cards.indexOf(card) - 1]?.focus();
  if (key === "arrowleft" || key === "arrowright") return () => fold(card, key === "arrowleft");
  const buttons = card.matches(".claim") ? $$(".add button") : $$("button", card);
  const button = buttons.find((button) => button.dataset.key === key);
  return button && (() => button.click());
}

addEventListener("keydown", (event) => {
  const { target, ctrlKey, metaKey, altKey, shiftKey, repeat } = event;
  const key = event.key.toLowerCase();
  if (key === "escape" && target.closest("aside, .tabs")) return backToTree();
  const isArrow = key.startsWith("arrow");
  const isTyping = target.closest("textarea, input:not([type=range]), dialog");
  if (isTyping || altKey || (isArrow ? target.matches("input") : repeat)) return;
  const meant = ctrlKey || metaKey ? key === "z" && !shiftKey && "u" : key;
  const action = meant && actionFor(meant, target.closest(".card"));
  if (!action) return;
  event.preventDefault();
  if (target.matches("input")) target.closest(".card").focus(); // Leaving a slider commits it first.
  action();
});
