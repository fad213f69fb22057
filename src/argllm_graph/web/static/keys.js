// Working the tree by keyboard. Each key presses a button that is also on the page.

import { $, $$ } from "./dom.js";
import { fold } from "./folding.js";

function step(card, by) {
  const cards = $$("#tree .card").filter((other) => other.checkVisibility());
  cards[cards.indexOf(card) + by]?.focus();
}

function actionFor(key, card) {
  if (key === "u") return () => $("#undo").click();
  if (key === "o") return () => $("#words").focus();
  if (!card) return null;
  if (key === "arrowdown" || key === "arrowup") return () => step(card, key === "arrowdown" ? 1 : -1);
  if (key === "arrowleft" || key === "arrowright") return () => fold(card, key === "arrowleft");
  const buttons = card.matches(".claim") ? $$(".add button") : $$("button", card);
  const button = buttons.find((button) => button.dataset.key === key);
  return button && (() => button.click());
}

addEventListener("keydown", (event) => {
  const { target, ctrlKey, metaKey, altKey, shiftKey, repeat } = event;
  const key = event.key.toLowerCase();
  const isArrow = key.startsWith("arrow");
  if (target.closest("textarea, dialog") || altKey || (isArrow ? target.matches("input") : repeat)) return;
  const meant = ctrlKey || metaKey ? key === "z" && !shiftKey && "u" : key;
  const action = meant && actionFor(meant, target.closest(".card"));
  if (!action) return;
  event.preventDefault();
  if (target.matches("input")) target.closest(".card").focus(); // Leaving a slider commits it first.
  action();
});
