// The dialog that adds or rewords an argument.

import { $, onSubmit } from "./dom.js";
import { reveal } from "./folding.js";
import { complain, revisionShown, send } from "./record.js";

const dialog = $("#editor");
const [text, score, reason] = ["text", "score", "reason"].map((name) => $(`#editor-${name}`));

let edit;
let card;
let revision;

export function openEditor(button) {
  if ($("form", dialog).ariaBusy) return complain(new Error("The last argument is still being saved."));
  const { about, add } = button.dataset;
  const next = add ? { op: "add", parent: about, relation: add } : { op: "reword", target: about };
  card = document.getElementById(`argument-${about}`);
  const wording = $(".text", card).textContent;
  // A draft that was closed by accident is still there when the same button is pressed again.
  if (JSON.stringify(next) !== JSON.stringify(edit) || wording !== $("#editor-about").textContent) {
    $("form", dialog).reset();
    text.value = add ? "" : wording;
  }
  edit = next;
  revision = revisionShown();
  $("#editor-title").textContent = add ? button.title || button.textContent : `Reword ${about}`;
  $("#editor-about").textContent = wording;
  $("#editor-about").hidden = $("#editor-scoring").hidden = !add;
  $(".problem", dialog).textContent = "";
  dialog.showModal();
  text.focus();
}

onSubmit($("form", dialog), text, async () => {
  const filledIn = { text: text.value, score: score.value.trim() || null, reason: reason.value.trim() || null };
  try {
    await send("edits", { revision, edits: { ...edit, ...filledIn } });
  } catch (error) {
    dialog.showModal();
    throw error;
  }
  edit = null;
  dialog.close();
  if (card.isConnected) reveal(card);
});

$("#editor-cancel").addEventListener("click", () => dialog.close());
