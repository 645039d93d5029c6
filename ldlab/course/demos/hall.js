// What the lecture needs from the browser: the keys, the place, and word of a busy or lost kernel.
// It talks to the kernel through the hidden controls of `Lecture._page_inputs`.
(() => {
  const find = (selector) => document.querySelector(selector);
  const menu = () => find(".ldlab-menu select");
  function tell(name, text) {
    const box = find(`.ldlab-${name} input`);
    box.value = text;
    box.dispatchEvent(new Event("change", {bubbles: true}));
  }

  // The kernel answers in order, so it has done what it was asked once it echoes a later ping.
  let pinged = 0;
  function showIfBusy() {
    const busy = Number(find(".ldlab-echo")?.textContent) < pinged;
    document.documentElement.classList.toggle("ldlab-busy", busy);
  }
  function ping(event) {
    if (!event.target.closest?.(".ldlab-bar, [class*=ldlab-key-]")) return;
    setTimeout(() => {
      tell("ping", pinged = Date.now());
      showIfBusy();
    });
  }
  for (const kind of ["click", "change", "keyup"]) addEventListener(kind, ping, true);

  const TYPED = "input:not([type=checkbox]), textarea, [contenteditable=true]";
  const release = () => setTimeout(() => document.activeElement.blur());
  let byMouse = false;

  addEventListener("keydown", (event) => {
    byMouse = false;
    const name = event.key === " " ? "Space" : event.key;
    const typing = event.target.matches(TYPED);
    if (name === "Escape" || (name === "Enter" && typing && !event.target.matches("textarea"))) release();
    const key = /^\w+$/.test(name) && find(`.ldlab-key-${name}`);
    if (!key || event.altKey || event.ctrlKey || event.metaKey) return;
    // A control with the focus keeps its own keys. A clicker's always turn the page.
    const own = name.startsWith("Arrow") ? "input, select, [role=slider]" : "input, select, button";
    if (!name.startsWith("Page") && (typing || event.target.matches(own))) return;
    event.preventDefault();
    event.stopPropagation();
    key.click();
  }, true);

  // Once the mouse is done with a control, the keys belong to the lecture again.
  // A box is not done until Enter, nor a menu until something is chosen.
  addEventListener("pointerdown", () => { byMouse = true; }, true);
  addEventListener("pointerup", () => setTimeout(() => {
    if (!document.activeElement.matches(`${TYPED}, select`)) document.activeElement.blur();
  }));
  addEventListener("change", (event) => event.target.matches("select") && byMouse && release());

  // The kernel keeps the place across a reload. The copy here, which all windows share, is for a
  // new kernel. A window that is newly opened does not offer it, so a new lecture starts afresh.
  let place;
  function savePlace() {
    if (menu().value !== place) localStorage.setItem("ldlab-place", place = menu().value);
  }
  function greet() {
    const returning = sessionStorage.getItem("ldlab-shown");
    tell("hello", (returning && localStorage.getItem("ldlab-place")) || "no place");
    sessionStorage.setItem("ldlab-shown", true);
  }

  let greeted = false, frame;
  function changed() {
    if (!menu()?.value || !find(".ldlab-echo")) return;
    if (!greeted) greet();
    greeted = true;
    savePlace();
    showIfBusy();
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(ldlabFit);
  }

  const notice = Object.assign(document.createElement("div"), {className: "ldlab-lost", role: "alert"});

  async function trouble(kernel) {
    try {
      const response = await fetch(`/pulse/${kernel}`, {signal: AbortSignal.timeout(10000)});
      if (!response.ok) return "The server was started again. Open the address that it printed.";
      if (!(await response.json()).alive) return "The demo has stopped answering. Reload this page.";
    } catch {
      return "The server is gone. Run “ldlab demo” again, and open the address that it prints.";
    }
  }

  const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
  addEventListener("DOMContentLoaded", async () => {
    new MutationObserver(changed).observe(document.body, {childList: true, subtree: true});
    const kernel = JSON.parse(find("#jupyter-config-data").textContent).kernelId;
    for (; ; await pause(1000)) {
      changed();
      notice.textContent = await trouble(kernel);
      notice.textContent ? document.body.append(notice) : notice.remove();
    }
  });
})();
