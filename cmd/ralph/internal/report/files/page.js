"use strict";

const theme = document.getElementById("theme");
theme.hidden = false;
theme.addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

function reveal(hash) {
  const round = document.getElementById(hash.slice(1));
  if (round instanceof HTMLDetailsElement) {
    round.hidden = false;
    round.open = true;
    round.scrollIntoView();
  }
}
reveal(location.hash);
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("click", (event) => reveal(event.target.closest("a")?.getAttribute("href") ?? ""));

const filter = document.getElementById("filter");
if (filter) {
  const entries = [...document.querySelectorAll(".entry")];
  let texts;
  filter.hidden = false;
  filter.addEventListener("input", () => {
    texts ??= entries.map((entry) => entry.textContent.toLowerCase());
    const wanted = filter.value.trim().toLowerCase();
    entries.forEach((entry, i) => { entry.hidden = !texts[i].includes(wanted); });
    document.getElementById("found").value = wanted && `${entries.filter((entry) => !entry.hidden).length} of ${entries.length}`;
  });
}
