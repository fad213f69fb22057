// The page of one verification: its buttons, and objections in words.

import { $, onSubmit } from "./dom.js";
import { openEditor } from "./editor.js";
import { fold, foldAll, reveal } from "./folding.js";
import "./keys.js";
import { complain, send, sendInTurn } from "./record.js";
import "./sliders.js";

const underWay = new Set();

// The model may take a while, and other edits need not wait for it.
async function askModel(edits, card) {
  if (underWay.has(card.id)) return;
  underWay.add(card.id);
  $("#review").ariaBusy = true;
  await send("edits", { edits }).catch(complain);
  underWay.delete(card.id);
  if (!underWay.size) $("#review").ariaBusy = null;
  if (card.isConnected) reveal(card);
}

$("#review").addEventListener("click", ({ target, detail: clicks }) => {
  const link = target.closest("a[href^='#']");
  if (link) reveal(document.getElementById(link.getAttribute("href").slice(1)));
  const button = target.closest("button");
  // The second half of a double click would land on whichever card has moved into this place.
  if (!button || (clicks > 1 && button.matches(".card [data-edits], .flip button"))) return;
  const { edits, about, slow } = button.dataset;
  if (button.matches(".fold")) fold(button.closest(".card"));
  else if (button.dataset.foldAll) foldAll(button.dataset.foldAll === "true");
  else if (about) openEditor(button);
  else if (slow !== undefined) askModel(JSON.parse(edits), button.closest(".card"));
  else if (edits) sendInTurn(JSON.parse(edits));
});

onSubmit($("#objection"), $("#words"), async () => {
  $("#question").textContent = "";
  const { question } = await send("objections", { words: $("#words").value });
  if (question) $("#question").textContent = question;
  else $("#words").value = "";
});
