// What every page uses: requests, patching regions with the server's HTML, forms and attachments.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
export const POLL_MS = 2000;

// Each failure becomes an Error whose message can be shown. Aborting `signal` stops the server's work too.
export async function request(path, body, signal) {
  const posted = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, { signal, ...(body && posted) }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (response?.ok && answer) return answer;
  const silence = "The server does not answer. Check that argllm serve is running, then try again.";
  const message = answer?.error ?? (response?.status >= 500 ? "The server failed. Its terminal says why." : silence);
  throw Object.assign(new Error(message), { status: response?.status });
}

// Make each region match the server's HTML. Elements stay where they can, and with them the focus and a drag.
export function patch(regions) {
  for (const [id, html] of Object.entries(regions)) {
    const fresh = Object.assign(document.createElement("template"), { innerHTML: html });
    inLocalTime(fresh.content);
    patchChildren(document.getElementById(id), fresh.content);
  }
}

function patchChildren(parent, fresh) {
  const kind = (node) => node.id || node.nodeName;
  const wanted = [...fresh.childNodes].filter((node) => !isLayout(node, parent));
  const kinds = new Set(wanted.map(kind));
  for (const node of [...parent.childNodes]) if (!kinds.has(kind(node))) node.remove();
  let old = parent.firstChild;
  for (const node of wanted) {
    if (old && kind(old) === kind(node)) {
      patchNode(old, node);
      old = old.nextSibling;
    } else parent.insertBefore(node, old);
  }
  while (old?.nextSibling) old.nextSibling.remove();
  old?.remove();
}

// Without the white space between a list's rows, a row is matched by its id alone.
const isLayout = (node, parent) => node.nodeType === Node.TEXT_NODE && parent.matches("ul, ol, .columns");

function patchNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType === Node.TEXT_NODE) return void (old.data = fresh.data);
  if (old.nodeName === "DETAILS") fresh.open = old.open;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patchChildren(old, fresh);
}

const local = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });

function inLocalTime(within) {
  for (const time of $$("time", within)) time.textContent = local.format(new Date(time.dateTime));
}

// A line at the foot of the window. Trouble stays until it is dismissed, and news for a few seconds.
let fading;

export function notify(text, { stays = false, tone = "plain", stop = null } = {}) {
  clearTimeout(fading);
  Object.assign($("#notice"), { hidden: !text, className: `tone-${tone}` });
  $("#notice p").textContent = text;
  Object.assign($("#notice button"), { hidden: !stays, textContent: stop ? "Stop" : "Dismiss" });
  $("#notice button").onclick = stop ?? (() => notify(""));
  if (text && !stays) fading = setTimeout(notify, 6000, "");
}

export function complain(error) {
  if (error.name === "AbortError") notify("Stopped.");
  else notify(error.message, { stays: true, tone: "attack" });
}

// A form sends once at a time, keeps what was typed, and shows its own error. Enter sends it, if `enterSends()`.
export function onSubmit(form, field, send, enterSends = () => true) {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    if (!enterSends() && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = field.readOnly = true;
    $(".problem", form).textContent = "";
    try {
      await send(event.submitter);
    } catch (error) {
      if (error.name !== "AbortError") $(".problem", form).textContent = error.message;
    }
    form.ariaBusy = null;
    field.readOnly = false;
  });
}

// The files chosen for `form` or dropped on the page. Each has a chip, which removes it again.
export function attachments(form, onAttach = () => {}) {
  const [list, input, button] = [".attached", "[type=file]", ".attach"].map((selector) => $(selector, form));
  const attach = (files) => {
    for (const file of files) {
      const chip = Object.assign($("template", form).content.firstElementChild.cloneNode(true), { file });
      $("span", chip).textContent = file.name;
      $("button", chip).ariaLabel = `Remove ${file.name}`;
      list.append(chip);
      onAttach();
    }
  };
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    attach(input.files);
    input.value = "";
  });
  list.addEventListener("click", ({ target }) => {
    target.closest("button")?.parentElement.remove();
    button.focus();
  });
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    attach(event.dataTransfer.files);
  });
  return async () => {
    const files = [...list.children].flatMap((chip) => chip.file ?? []);
    if (files.reduce((bytes, file) => bytes + file.size, 0) > input.dataset.room) {
      const limit = `${input.dataset.room / 1e6} MB`;
      throw new Error(`These files are larger than ${limit} in all. Attach fewer, or use argllm serve --evidence.`);
    }
    return Promise.all(files.map(upload));
  };
}

function upload(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`Cannot read "${file.name}". Attach a file, not a folder.`));
    reader.readAsDataURL(file);
  });
}

// The same body gets the same key until `forget`, so the server knows a request that is sent again.
const keys = new Map();

export function keyed(body) {
  const text = JSON.stringify(body);
  if (!keys.has(text)) keys.set(text, crypto.randomUUID());
  return { body: { ...body, key: keys.get(text) }, forget: () => keys.delete(text) };
}

inLocalTime(document);
// Going back would otherwise show the page as it was left, with old verdicts.
addEventListener("pageshow", (event) => event.persisted && location.reload());
