// Moving a base score asks the server for a preview. Letting go commits it as one edit.

import { $ } from "./dom.js";
import { complain, hold, preview, sendInTurn, showStored } from "./record.js";

// A key has no single release: a run of presses ends with Enter, with leaving the slider, or with this pause.
const PAUSE_MS = 900;

let moving = null;
let pointer = "up";
let previewing = false;
let pause;
let storedScore;

const edit = (slider) => ({ op: "set_score", target: slider.closest(".card").dataset.id, score: slider.valueAsNumber });

// One request at a time, always for the newest position.
async function keepPreviewing() {
  if (previewing) return;
  previewing = true;
  let shown;
  while (moving && shown !== JSON.stringify(edit(moving))) {
    shown = JSON.stringify(edit(moving));
    await preview(edit(moving)).catch(complain);
  }
  previewing = false;
}

function letGo({ commit }) {
  if (!moving) return;
  const slider = moving;
  clearTimeout(pause);
  hold((moving = null));
  if (commit && slider.valueAsNumber !== storedScore) sendInTurn(edit(slider));
  else showStored();
}

const tree = $("#tree");

tree.addEventListener("input", ({ target: slider }) => {
  if (pointer === "given up") return showStored();
  if (slider !== moving) {
    letGo({ commit: true });
    hold((moving = slider));
    storedScore = Number(slider.defaultValue);
  }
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
