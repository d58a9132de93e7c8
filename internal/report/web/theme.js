// Light and dark. The page follows the system until the reader chooses.

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function toggleTheme() {
  const root = document.documentElement.dataset;
  root.theme = (root.theme ? root.theme === "dark" : systemDark.matches) ? "light" : "dark";
  dispatchEvent(new Event("themechange"));
}

$("theme").addEventListener("click", toggleTheme);
systemDark.addEventListener("change", () => dispatchEvent(new Event("themechange")));
