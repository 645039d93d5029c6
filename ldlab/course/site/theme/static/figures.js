// Shows the figures that recording.py describes. It looks pictures up, and computes no value.
"use strict";

const SWEEP_MILLISECONDS = 5000;
const SLOWEST_FRAME_MILLISECONDS = 900;
const RUN_FRAME_MILLISECONDS = 180;
const LEGIBLE_PIXELS = 11;
// A label may grow by this much before it runs into its neighbours. Past that, the picture scrolls.
const LABEL_GROWTH = 1.12;

// Each file in _figures/ calls this.
async function showFigure(name, packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const recording = await new Response(stream).json();
  for (const figure of document.querySelectorAll(`[data-recording="${name}"]:not(.ready)`)) {
    new MovingFigure(figure, recording);
  }
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function anyOf(choices) {
  return choices[Math.floor(Math.random() * choices.length)];
}

function labelsOf(svg) {
  const size = (text) => parseFloat(getComputedStyle(text).fontSize);
  return [...svg.querySelectorAll("text, tspan")].map((text) => ({ text, size: size(text) }));
}

// The scale at which the smallest label is just legible.
function leastScale(labels) {
  return LEGIBLE_PIXELS / Math.min(...labels.map(({ size }) => size));
}

// Replaces a scene by one <svg> for each of its panels.
function stack(svg, panels) {
  const parts = [...svg.children].map((group, i) => {
    const part = svg.cloneNode(false);
    part.setAttribute("viewBox", panels[i].join(" "));
    part.style.maxWidth = `${panels[i][2]}px`;
    if (i > 0) part.ariaHidden = "true";
    part.append(group);
    return part;
  });
  svg.replaceWith(...parts.filter((part) => part.firstChild.hasChildNodes()));
}

// A drawing that would scroll may fit without its empty sides.
function dropMargins(svg, scale, room) {
  const [view, drawn] = [svg.viewBox.baseVal, svg.getBBox()];
  const width = Math.max(drawn.width, room / scale);
  view.x = drawn.x + (drawn.width - width) / 2;
  view.width = width;
  svg.style.minWidth = svg.style.maxWidth = `${width * scale}px`;
}

function keepLegible(picture, panels) {
  const room = picture.clientWidth;
  const whole = picture.querySelector("svg");
  if (panels.length && room < whole.viewBox.baseVal.width * leastScale(labelsOf(whole))) {
    stack(whole, panels);
  }
  for (const svg of picture.querySelectorAll("svg")) {
    const labels = labelsOf(svg);
    const full = svg.viewBox.baseVal.width;
    const fitting = Math.min(room, parseFloat(svg.style.maxWidth));
    const width = Math.max(fitting, Math.ceil((full * leastScale(labels)) / LABEL_GROWTH));
    svg.style.minWidth = `${width}px`;
    const least = (LEGIBLE_PIXELS * full) / width;
    for (const { text, size } of labels) if (size < least) text.style.fontSize = `${least}px`;
    if (width > room) dropMargins(svg, width / full, room);
  }
}

class MovingFigure {
  constructor(figure, recording) {
    this.recording = recording;
    this.picture = figure.querySelector(".picture");
    this.grid = new Map(
      recording.states.filter((state) => !state.readouts).map((state) => [state.at.join(), state]),
    );
    this.timer = null;
    this.controls = recording.controls.map((control) => this.makeControl(control));
    this.buttons = recording.buttons.map((label) => this.makeButton(label));
    this.message = element("p", { className: "message", role: "status" });
    if (this.controls.length || this.buttons.length) figure.prepend(this.arrangeControls());
    this.picture.after(this.message);
    if (Object.keys(recording.keys).length) this.listenToKeys(figure);
    this.show(recording.states[anyOf(recording.starts)]);
    this.redrawOnResize();
    figure.classList.add("ready");
  }

  redrawOnResize() {
    let width = this.picture.clientWidth;
    const redraw = () => {
      if (width !== this.picture.clientWidth) this.show(this.state);
      width = this.picture.clientWidth;
    };
    new ResizeObserver(() => requestAnimationFrame(redraw)).observe(this.picture);
  }

  makeControl({ kind, label, options }) {
    const input =
      kind === "menu"
        ? element("select", {}, ...options.map((text, i) => new Option(text, i)))
        : element("input", { type: "range", min: 0, max: options.length - 1 });
    input.ariaLabel = label;
    input.oninput = () => {
      this.stop();
      this.moveTo(this.controls.map((control) => Number(control.input.value)));
    };
    const readout = element("span", { className: "readout" });
    const name = element("span", {}, label, " ", kind === "menu" ? "" : readout);
    return { kind, options, input, readout, box: element("label", { className: kind }, name, input) };
  }

  makeButton(label) {
    const onclick = () => {
      this.stop();
      this.show(this.recording.states[anyOf(this.state.next[label])]);
    };
    return element("button", { type: "button", onclick }, label);
  }

  // The last control is the main one, which the play button moves.
  arrangeControls() {
    const others = [...this.controls].reverse().map((control) => control.box);
    const main = this.controls.at(-1);
    const rows = [];
    if (main && main.kind !== "menu") {
      this.playLabel = main.kind === "time" ? "Start" : "Play";
      const onclick = () => (this.timer ? this.stop() : this.play());
      this.playButton = element("button", { type: "button", className: "play", onclick });
      this.stop();
      rows.push(element("div", { className: "main" }, this.playButton, others.shift()));
    }
    if (main?.kind === "time") {
      const jump = (label, where) =>
        element("button", { type: "button", onclick: () => (this.stop(), this.seek(where())) }, label);
      this.stepButton = jump("Step", () => this.time + 1);
      others.push(this.stepButton, jump("Reset", () => 0));
    }
    rows.push(element("div", { className: "others" }, ...others, ...this.buttons));
    return element("div", { className: "controls" }, ...rows);
  }

  // Keys act while the figure has the focus, or when it is all that the page has to offer.
  listenToKeys(figure) {
    figure.classList.add("game");
    figure.tabIndex = 0;
    this.picture.ariaLive = "polite";
    figure.onkeydown = (event) => {
      const index = this.recording.buttons.indexOf(this.recording.keys[event.key]);
      if (index < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.buttons[index].click();
    };
    if (!document.querySelector(".cell")) figure.focus({ preventScroll: true });
  }

  get time() {
    return this.state.at.at(-1);
  }

  get end() {
    return this.endOf(this.state.at);
  }

  // Runs differ in length, so the last control's end depends on the others.
  endOf(position) {
    let end = 0;
    while (this.grid.has([...position.slice(0, -1), end + 1].join())) end += 1;
    return end;
  }

  moveTo(position) {
    const [time, end] = [position.at(-1), this.endOf(position)];
    const staysAtEnd = time === this.time && time === this.end;
    const next = staysAtEnd ? end : Math.min(time, end);
    this.show(this.grid.get([...position.slice(0, -1), next].join()));
  }

  seek(time) {
    this.moveTo([...this.state.at.slice(0, -1), time]);
  }

  play() {
    if (this.time === this.end) this.seek(0);
    const sweep = Math.min(SWEEP_MILLISECONDS / this.end, SLOWEST_FRAME_MILLISECONDS);
    const pause = this.controls.at(-1).kind === "time" ? RUN_FRAME_MILLISECONDS : sweep;
    this.timer = setInterval(() => {
      this.seek(this.time + 1);
      if (this.time === this.end) this.stop();
    }, 1000 * this.recording.seconds || pause);
    this.playButton.textContent = "Pause";
    this.playButton.classList.add("playing");
  }

  stop() {
    clearInterval(this.timer);
    this.timer = null;
    if (!this.playButton) return;
    this.playButton.textContent = this.playLabel;
    this.playButton.classList.remove("playing");
  }

  show(state) {
    this.state = state;
    if (this.stepButton) {
      this.controls.at(-1).input.max = this.end;
      this.stepButton.textContent = state.skips ? "Skip ahead" : "Step";
      this.stepButton.disabled = this.time === this.end;
    }
    this.controls.forEach(({ input, readout, options }, i) => {
      input.value = state.at[i];
      readout.textContent = state.readouts?.[i] ?? options[state.at[i]] ?? "";
      input.ariaValueText = readout.textContent || null;
    });
    for (const button of this.buttons) {
      button.disabled = !(button.textContent in state.next);
      // A disabled button would swallow the keys.
      if (button.disabled && button === document.activeElement) button.closest("figure").focus();
    }
    this.message.textContent = state.message;
    let number = 0;
    const marks = state.marks.map((step) => this.recording.marks[(number += step)]);
    this.picture.innerHTML = marks.join("");
    keepLegible(this.picture, state.panels);
    this.picture.dispatchEvent(new Event("scroll"));
  }
}
