// Starting work on a claim or an answer, and the lists under the form. A list changes without a reload.

import { $, $$, POLL_MS, attachments, complain, keyed, onSubmit, patch, request } from "./page.js";

const form = $("#new");
const text = $("#text");
const uploads = attachments(form);
const fields = ["text", "question", "context", "pasted"].map((id) => $(`#${id}`));
const kind = () => form.elements.kind.value;

function showKind() {
  const { label, placeholder, action } = $("[name=kind]:checked").dataset;
  Object.assign(text, { ariaLabel: label, placeholder });
  $(".primary", form).textContent = action;
}

async function start() {
  const { body } = keyed({
    kind: kind(),
    ...Object.fromEntries(fields.map((field) => [field.id, field.value])),
    files: await uploads(),
    again: form.dataset.again,
    kept: $$("[data-kept]").map((chip) => Number(chip.dataset.kept)),
  });
  const { url } = await request("tasks", body);
  // The browser would bring these back with the page, and they would decide the next claim.
  for (const field of fields) field.value = "";
  if (form.dataset.again) history.replaceState(null, "", "/");
  location.assign(url);
}

onSubmit(form, text, start, () => kind() === "claim");
$("#kinds").addEventListener("change", showKind);
addEventListener("pageshow", () => {
  showKind();
  $("details", form).open = $$("details textarea", form).some((field) => field.value);
});

let listing;

async function list(query = location.search) {
  listing?.abort();
  listing = new AbortController();
  patch((await request(`lists${query}`, null, listing.signal)).regions);
  if (query !== location.search) history.replaceState(null, "", `/${query}`);
}

const tell = (error) => error.name === "AbortError" || complain(error);
const filters = $("#filters");

function filter(event) {
  event.preventDefault();
  const query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  list(query.size ? `?${query}` : "").catch(tell);
}

filters.addEventListener("input", filter);
filters.addEventListener("submit", filter);

$("#lists").addEventListener("click", (event) => {
  const page = event.target.closest(".pages a");
  const ending = event.target.dataset.ending;
  if (ending) request(`tasks/${ending}`, {}).then(() => list()).catch(tell);
  if (!page) return;
  event.preventDefault();
  list(page.search).then(() => filters.scrollIntoView(), tell);
});

setInterval(() => !document.hidden && $("#tasks .running") && list().catch(() => {}), POLL_MS);
