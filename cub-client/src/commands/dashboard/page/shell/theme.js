// The page follows the system's theme until the user picks the other one.

const KEY = "cub.theme";

export function restoreTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(KEY) ?? "";
}

export function toggleTheme() {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const system = systemIsDark ? "dark" : "light";
  if ((localStorage.getItem(KEY) ?? system) === system) {
    localStorage.setItem(KEY, systemIsDark ? "light" : "dark");
  } else {
    localStorage.removeItem(KEY);
  }
  restoreTheme();
}
