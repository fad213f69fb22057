export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

// Make each region match the server's HTML. Elements stay where they can, and with them the focus and a drag.
export function patch(regions) {
  for (const [id, html] of Object.entries(regions)) {
    const fresh = document.createElement("template");
    fresh.innerHTML = html;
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
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patchChildren(old, fresh);
}

// A form sends once at a time, keeps what was typed, and shows its own error. Enter in `field` sends it.
export function onSubmit(form, field, send) {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = field.readOnly = true;
    $(".problem", form).textContent = "";
    try {
      await send();
    } catch (error) {
      $(".problem", form).textContent = error.message;
    }
    form.ariaBusy = null;
    field.readOnly = false;
  });
}
