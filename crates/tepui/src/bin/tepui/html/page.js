"use strict";

const all = (root, selector) => [...root.querySelectorAll(selector)];

/** For each listing: what to colour. A group's name is its class. */
const SYNTAX = {
  source: new RegExp(
    String.raw`(?<aside>\/\/.*|\/\*.*?(?:\*\/|$))|(?<number>\b\d[\w.]*)|(?<keyword>[#@]\w+|\b(?:` +
      "if|else|for|while|do|loop|switch|case|default|break|continue|return|discard|const|let|var|fn|struct|override|" +
      "layout|in|out|inout|uniform|buffer|shared|void|bool|u?int|float|double|[fiu](?:16|32)|" +
      String.raw`\w{0,3}(?:vec|mat)\d\w*)\b)`,
    "g",
  ),
  ir: /(?<aside>:\d+(?:x\d)? =|\[.*\])|(?<keyword>(?<=^\s*|= )[a-z_][\w ]*?(?=\[| [%\d-]| undef| true| false|$))|(?<number>(?<= )-?\d[\w.-]*)/g,
  assembly:
    /(?<aside>\/\/.*|\{.*?\}|<[\d;,]*>|:\w+|\(\d+\|M\d+\))|(?<message>\bsend\w*)|(?<keyword>(?<=^(?:\(\S+\))? *)[a-z][\w.]*)|(?<number>(?<= )-?\d[\w.+-]*)/g,
};

/** Colours a group of rows. Shader text only ever becomes text nodes. */
function colour(group, syntax) {
  for (const row of all(group, "[data-line]")) {
    row.style.setProperty("--hue", (row.dataset.line.split("-")[1] * 137) % 360);
  }
  for (const code of all(group, "code")) {
    const text = code.textContent;
    const parts = document.createDocumentFragment();
    let end = 0;
    for (const match of text.slice(0, 1000).matchAll(syntax)) {
      const className = Object.keys(match.groups).find((name) => match.groups[name]);
      const token = Object.assign(document.createElement("span"), { className, textContent: match[0] });
      parts.append(text.slice(end, match.index), token);
      end = match.index + match[0].length;
    }
    code.replaceChildren(parts, text.slice(end));
  }
}

class Pane {
  constructor(section, name) {
    this.frame = section.querySelector(`.pane.${name}`);
    this.scroller = this.frame.lastElementChild;
    this.rows = all(this.scroller, ".rows > div, g");
    this.chosen = -1;
    this.marked = [];
    this.frame.querySelector("button").onclick = () => this.fold();
    const colourOnce = (entries, observer) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        observer.unobserve(target);
        colour(target, SYNTAX[name]);
      }
    };
    const observer = new IntersectionObserver(colourOnce, { root: this.scroller, rootMargin: "200%" });
    all(this.scroller, ".rows").forEach((group) => observer.observe(group));
  }

  get isFolded() {
    return this.frame.classList.contains("folded");
  }

  fold() {
    this.frame.classList.toggle("folded");
  }

  /** The indices of the rows that pass `test`. */
  where(test) {
    return this.rows.flatMap((row, index) => (test(row.dataset, index) ? [index] : []));
  }

  /** Marks rows, and brings the first that is chosen, or else linked, into sight. */
  mark(linked, chosen) {
    this.marked.forEach((index) => this.rows[index].classList.remove("linked", "chosen"));
    linked.forEach((index) => this.rows[index].classList.add("linked"));
    chosen.forEach((index) => this.rows[index].classList.add("chosen"));
    this.marked = [...chosen, ...linked];
    this.chosen = chosen[0] ?? -1;
    if (this.marked.length > 0) {
      this.reveal(this.rows[this.marked[0]]);
    }
  }

  reveal(row) {
    const [place, view] = [row.getBoundingClientRect(), this.scroller.getBoundingClientRect()];
    if (place.top < view.top + place.height || place.bottom > view.bottom - place.height) {
      this.scroller.scrollTop += place.top - view.top - view.height / 3;
    }
  }
}

class Kernel {
  constructor(section) {
    this.section = section;
    this.panes = ["source", "ir", "assembly", "flow"].map((name) => new Pane(section, name));
    [this.source, this.ir, this.assembly, this.flow] = this.panes;
    this.live = this.assembly.rows.map((row) => Number(row.firstChild.textContent));
    this.lineInstructions = [];
    this.chart = section.querySelector(".pressure svg");
    for (const pane of this.panes) {
      pane.scroller.onclick = ({ target }) => this.choose(pane, pane.rows.indexOf(target.closest(".rows > div, g")));
    }
    const under = ({ clientX }) => {
      const { left, width } = this.chart.getBoundingClientRect();
      return clamp(Math.floor(((clientX - left) / width) * this.live.length), this.live.length);
    };
    this.chart.onclick = (event) => this.choose(this.assembly, under(event));
    this.chart.onpointermove = (event) => this.point(under(event));
    this.chart.onpointerleave = () => this.point(this.assembly.chosen);
  }

  /** Chooses a row of a pane, or with -1 nothing, and marks what belongs to it in the others. */
  choose(pane, index) {
    const { source, ir, assembly, flow } = this;
    const row = pane.rows[index]?.dataset ?? {};
    const isOnLine = ({ line }) => line !== undefined && line === row.line;
    const value = pane === ir ? index : Number(row.ir ?? -1);
    const own = new Map([[ir, value < 0 ? [] : [value]], [source, source.where(isOnLine)]]);
    own.set(assembly, pane === ir ? assembly.where((data) => Number(data.ir) === value) : []);
    own.set(flow, flow.where(({ start, end }) => pane === assembly && index >= start && index < end));
    own.set(pane, index < 0 ? [] : [index]);

    const instructions = assembly.where(pane === flow ? (_, at) => at >= row.start && at < row.end : isOnLine);
    const data = instructions.map((at) => assembly.rows[at].dataset);
    const [lines, values, isLinked] = [data.map((it) => it.line), data.map((it) => Number(it.ir)), instructions].map(
      (items) => Set.prototype.has.bind(new Set(items)),
    );
    source.mark(source.where(({ line }) => line !== undefined && lines(line)), own.get(source));
    ir.mark(ir.where((it, at) => isOnLine(it) || values(at)), own.get(ir));
    assembly.mark(instructions, own.get(assembly));
    flow.mark(flow.where(({ start, end }) => range(Number(start), Number(end)).some(isLinked)), own.get(flow));

    this.lineInstructions = instructions;
    this.draw(".marks", instructions.map((at) => `M${at} 0h1v999h-1z`).join(""));
    this.point(assembly.chosen);
    pane.scroller.focus({ preventScroll: true });
    const line = source.rows[source.chosen]?.dataset.line;
    history.replaceState(null, "", `#${this.section.dataset.stage}${line ? `-${line}` : ""}`);
  }

  point(index) {
    this.draw(".cursor", index < 0 ? "" : `M${index}.5 0v999`);
    const text = `${this.live[index]} at instruction ${index + 1} of ${this.live.length}`;
    this.section.querySelector("output").textContent = index < 0 ? "" : text;
  }

  draw(selector, path) {
    this.chart.querySelector(selector).setAttribute("d", path);
  }

  get focused() {
    return this.panes.find((pane) => pane.frame.contains(document.activeElement)) ?? this.source;
  }

  move(rows) {
    const pane = this.focused;
    const from = pane.marked[0] ?? -1;
    this.choose(pane, clamp(from + rows, pane.rows.length));
  }

  moveAcross(step) {
    const open = this.panes.filter((pane) => !pane.isFolded);
    open.at((open.indexOf(this.focused) + step) % open.length)?.scroller.focus();
  }

  moveOnLine(step) {
    const instructions = this.lineInstructions;
    const from = instructions.indexOf(this.assembly.chosen);
    const next = instructions.at((from < 0 && step < 0 ? step : from + step) % instructions.length);
    if (next !== undefined) {
      this.choose(this.assembly, next);
    }
  }

  choosePeak() {
    this.choose(this.assembly, this.live.indexOf(this.live.reduce((a, b) => Math.max(a, b))));
  }
}

const clamp = (index, length) => Math.min(Math.max(index, 0), length - 1);
const range = (start, end) => Array.from({ length: end - start }, (_, offset) => start + offset);

const tabs = all(document, "nav a");
const kernels = all(document, ".kernel").map((section) => new Kernel(section));
let shown;

/** The address ends in `#STAGE` or `#STAGE-FILE-LINE`. */
function show(hash) {
  const [, stage, line] = /^#?([^-]*)-?(.*)/.exec(hash);
  shown = kernels.find((kernel) => kernel.section.dataset.stage === stage) ?? kernels.at(-1);
  kernels.forEach((kernel, index) => {
    kernel.section.hidden = kernel !== shown;
    tabs[index].ariaCurrent = kernel === shown ? "page" : null;
  });
  shown.source.where((data) => data.line === line).forEach((index) => shown.choose(shown.source, index));
}

function showNext(step) {
  location.hash = tabs.at((kernels.indexOf(shown) + step) % tabs.length).hash;
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const PAGE_ROWS = 25;
const KEYS = {
  ArrowDown: () => shown.move(1),
  ArrowUp: () => shown.move(-1),
  PageDown: () => shown.move(PAGE_ROWS),
  PageUp: () => shown.move(-PAGE_ROWS),
  End: () => shown.move(Infinity),
  Home: () => shown.move(-Infinity),
  ArrowRight: () => shown.moveAcross(1),
  ArrowLeft: () => shown.moveAcross(-1),
  n: () => shown.moveOnLine(1),
  p: () => shown.moveOnLine(-1),
  m: () => shown.choosePeak(),
  "]": () => showNext(1),
  "[": () => showNext(-1),
  t: switchTheme,
  "?": () => document.getElementById("keys").togglePopover(),
  Escape: () => (document.querySelector(":popover-open")?.hidePopover(), shown.choose(shown.focused, -1)),
  ...Object.fromEntries(range(0, 4).map((index) => [index + 1, () => shown.panes[index].fold()])),
};

document.onkeydown = (event) => {
  // Some keyboards need Ctrl and Alt together, as AltGr, for a bracket.
  const isShortcut = event.metaKey || event.ctrlKey !== event.altKey;
  if (!isShortcut && Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
};
document.getElementById("theme").onclick = switchTheme;
window.onhashchange = () => show(location.hash);
show(location.hash);
