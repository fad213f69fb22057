// Entering a claim, and watching its tree grow.

import { $, onSubmit, patch } from "./dom.js";
import { jsonLines, request } from "./http.js";

const form = $("#new");
const attached = new Set();

function attach(files) {
  for (const file of files) {
    const item = document.createElement("li");
    const remove = Object.assign(document.createElement("button"), { type: "button", className: "plain" });
    remove.textContent = "×";
    remove.ariaLabel = `Remove ${file.name}`;
    remove.onclick = () => {
      attached.delete(file);
      item.remove();
      $("#attach").focus();
    };
    item.append(file.name, remove);
    attached.add(file);
    $("#attached").append(item);
  }
}

function upload(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`Cannot read "${file.name}". Attach a file, not a folder.`));
    reader.readAsDataURL(file);
  });
}

async function filledIn() {
  const files = [...attached];
  if (files.reduce((bytes, file) => bytes + file.size, 0) > form.dataset.room) {
    const limit = `${form.dataset.room / 1e6} MB`;
    throw new Error(`These files are larger than ${limit} in all. Attach fewer, or use argllm serve --evidence.`);
  }
  return {
    claim: $("#claim").value,
    context: $("#context").value,
    evidence: { source: "pasted text", text: $("#pasted").value },
    files: await Promise.all(files.map(upload)),
  };
}

function showGrowing(growing) {
  $("#start").hidden = growing;
  $("#growing").hidden = !growing;
  $("#stages").replaceChildren();
  $("#tree").replaceChildren();
}

function announce(stage) {
  if ([...$("#stages").children].some((item) => item.textContent === stage)) return;
  $("#stages").append(Object.assign(document.createElement("li"), { textContent: stage }));
}

onSubmit(form, $("#claim"), async () => {
  const response = await request("", await filledIn());
  let problem = "The server stopped before the verdict. Its terminal says why.";
  showGrowing(true);
  for await (const event of jsonLines(response)) {
    if (event.id) return location.assign(`/v/${event.id}`);
    if (event.stage) announce(event.stage);
    if (event.regions) patch(event.regions);
    problem = event.error ?? problem;
  }
  showGrowing(false);
  $("#claim").focus();
  throw new Error(problem);
});

$("#attach").addEventListener("click", () => $("#files").click());
$("#files").addEventListener("change", ({ target }) => {
  attach(target.files);
  target.value = "";
});
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  attach(event.dataTransfer.files);
});
// Going back would otherwise show the page as it was left: mid-growth, and with an old ledger.
addEventListener("pageshow", (event) => event.persisted && location.reload());
