// This runs before the first paint, so a chosen theme never flashes the other one.
document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";

addEventListener("click", (event) => {
  if (event.target.id !== "theme") return;
  const style = document.documentElement.style;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (style.colorScheme || system) === "dark" ? "light" : "dark";
  style.colorScheme = theme === system ? "" : theme;
  localStorage.setItem("theme", style.colorScheme);
});
