// The verification on this page: sending edits to it, and showing what the server answers.

import { $, $$, patch } from "./dom.js";
import { refold } from "./folding.js";
import { request } from "./http.js";

const POLL_MS = 2000;
const { id, revision } = $("#review").dataset;

let stored = { revision: Number(revision), regions: { tree: $("#tree").innerHTML, status: $("#status").innerHTML } };
let turn = Promise.resolve();
let sending = 0;
let held = null;

const ask = async (path, body) => (await request(`/${id}/${path}`, body)).json();

function show(regions) {
  const focused = document.activeElement;
  const row = focused.closest("#tree li");
  const heirs = [focused, row && $(".card", row), row?.previousElementSibling?.lastElementChild, $(".claim")];
  patch(regions);
  refold();
  for (const slider of $$("#tree input")) if (slider !== held) slider.value = slider.defaultValue;
  for (const time of $$("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  if (document.activeElement === focused) return;
  heirs.map((heir) => (heir?.id ? document.getElementById(heir.id) : heir)).find((heir) => heir?.isConnected).focus();
}

// Answers may come out of order. While a score is held, its preview stays.
function take(answer) {
  if (answer.regions && answer.revision >= stored.revision) stored = answer;
  if (!held) show(stored.regions);
  return answer;
}

export async function send(path, body) {
  sending += 1;
  $("#trouble").hidden = true;
  try {
    return take(await ask(path, { revision: stored.revision, ...body }));
  } catch (error) {
    take(await news().catch(() => ({})));
    throw error;
  } finally {
    sending -= 1;
  }
}

// Quick edits go one after another, so that "drag, then undo" means just that.
export function sendInTurn(edits) {
  return (turn = turn.then(() => send("edits", { edits })).catch(complain));
}

export const revisionShown = () => stored.revision;

export function hold(slider) {
  held = slider;
}

export function showStored() {
  take({});
}

export async function preview(edits) {
  const slider = held;
  await turn;
  const answer = await ask("preview", { edits });
  if (held && held === slider) show(answer.regions);
}

export function complain(error) {
  $("#trouble").hidden = false;
  $("#trouble p").textContent = error.message;
}

const news = () => ask(`news?revision=${stored.revision}`);

async function poll() {
  if (document.hidden || held) return;
  const answer = await news().catch(() => ({}));
  if (answer.revision > stored.revision && !held) take(answer);
}

showStored();
setInterval(poll, POLL_MS);
document.addEventListener("visibilitychange", poll);
addEventListener("beforeunload", (event) => (sending || held) && event.preventDefault());
$("#trouble button").addEventListener("click", () => ($("#trouble").hidden = true));
