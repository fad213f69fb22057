// Hiding the arguments under an argument. It changes nothing in the record.

import { $, $$ } from "./dom.js";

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

export function refold() {
  let hiddenBelow = Infinity;
  for (const row of $$("#tree li")) {
    row.hidden = Number(row.ariaLevel) > hiddenBelow;
    if (row.hidden) continue;
    const closed = folded.has($(".card", row).id);
    hiddenBelow = closed ? Number(row.ariaLevel) : Infinity;
    $(".fold", row)?.setAttribute("aria-expanded", !closed);
  }
}
