// Marks whatever is too wide for the screen, so that site.css can fit it or show that it scrolls.
"use strict";

const SCROLLERS =
  "div.math, article pre, .pst-scrollable-table-container, .text_html, .still, .picture";

const SENTENCE = 45; // letters; a table with only shorter cells is read by its columns

function markHiddenSides(box) {
  const hidden = box.scrollWidth - box.clientWidth;
  const slack = box.matches(".still") ? 1 : 3; // text may overhang a little and lose nothing
  box.classList.toggle("more-left", box.scrollLeft > slack);
  box.classList.toggle("more-right", hidden - box.scrollLeft > slack);
  box.classList.toggle("scrolls", hidden > slack);
  if (hidden > slack) box.tabIndex = 0;
}

function markScrollers() {
  for (const formula of document.querySelectorAll("article span.math > mjx-container")) {
    const room = (formula.closest("td") ?? formula.closest("p, li, article")).clientWidth;
    formula.parentElement.classList.toggle("long", formula.offsetWidth > room);
  }
  document.querySelectorAll(`${SCROLLERS}, span.math.long`).forEach(markHiddenSides);
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  // The article changes size when a font arrives, a solution unfolds or the window turns.
  const observer = new ResizeObserver(() => requestAnimationFrame(markScrollers));
  document.querySelectorAll("article").forEach((article) => observer.observe(article));
});
addEventListener(
  "scroll",
  ({ target }) => target.matches?.(".scrolls, .picture") && markHiddenSides(target),
  { capture: true },
);

// On a phone, site.css shows each row of a table of sentences as a card, with these labels.
addEventListener("DOMContentLoaded", () => {
  for (const table of document.querySelectorAll("article table.table")) {
    const headings = [...table.querySelectorAll("thead th")];
    const cells = [...table.querySelectorAll("td")];
    if (headings.length < 3 || cells.every((cell) => cell.textContent.length < SENTENCE)) continue;
    table.classList.add("cards");
    for (const cell of cells.filter((cell) => cell.cellIndex > 0 && cell.textContent.trim())) {
      const label = Object.assign(document.createElement("span"), { className: "column" });
      label.innerHTML = headings[cell.cellIndex].firstElementChild?.innerHTML ?? "";
      cell.prepend(label);
    }
  }
});

// A drawer opens at the present page, and has a button to close it. The theme makes a drawer by
// moving a sidebar's contents into a <dialog>.
addEventListener("DOMContentLoaded", () => {
  for (const sidebar of document.querySelectorAll(".bd-sidebar-primary, .bd-sidebar-secondary")) {
    const close = document.createElement("button");
    Object.assign(close, { className: "close-drawer", textContent: "×", ariaLabel: "Close" });
    close.onclick = () => close.closest("dialog").close();
    sidebar.prepend(close);
  }
  for (const drawer of document.querySelectorAll("dialog[id*=sidebar]")) {
    const showPresent = () => drawer.querySelector("a.current")?.scrollIntoView({ block: "center" });
    new MutationObserver(showPresent).observe(drawer, { attributeFilter: ["open"] });
  }
});

// Search quotes each page by fetching it, which a page opened from a folder may not do.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
