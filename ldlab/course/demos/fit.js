// Text that is too long for its box shrinks until it fits, on the screen and on paper alike.
function ldlabFit() {
  for (const text of document.querySelectorAll(".ldlab-words > div, .ldlab-text")) {
    const spills = () => text.offsetHeight > text.parentNode.clientHeight + 1
      || text.scrollWidth > text.clientWidth + 1;
    text.style.setProperty("--fit", 1);
    for (let scale = 1; scale > 0.3 && spills(); ) text.style.setProperty("--fit", scale *= 0.95);
  }
}
