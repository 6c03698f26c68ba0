// Uses a page as a reader would. It comes before the page's own script, so that it hears of every error.
{
  const problems = [];
  addEventListener("error", (event) => problems.push(`error: ${event.message}`), true);
  addEventListener("securitypolicyviolation", (event) => problems.push(`it tried to load ${event.blockedURI}`));

  const expect = (holds, what) => holds || problems.push(`not so: ${what}`);
  const every = (selector) => [...document.querySelectorAll(`.kernel:not([hidden]) ${selector}`)];
  const one = (selector) => every(selector)[0];
  const row = (pane, text) => every(`.${pane} .rows > div`).find((it) => it.textContent.includes(text));
  const click = (element, place) => element.dispatchEvent(new MouseEvent("click", { bubbles: true, ...place }));
  const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const pause = () => new Promise((resolve) => setTimeout(resolve, 200));
  const figure = (name) => Number(every(".figures div").find((it) => it.firstChild.textContent === name).lastChild.textContent);
  const isInSight = (element) => {
    const [own, pane] = [element, element.closest("[tabindex]")].map((it) => it.getBoundingClientRect());
    return own.height > 0 && own.top >= pane.top && own.bottom <= pane.bottom;
  };

  const CASES = {
    async pipeline() {
      const line = row("source", "texture(albedo");
      expect(line.textContent.endsWith(`// ${given.markup}.`), "the source reads as it was written");
      expect(document.querySelector("h1").textContent.endsWith(given.name), "so does the file's name");
      expect(!document.querySelector("img, #x"), "neither became an element");

      click(line);
      expect(row("ir", "texture[").matches(".linked"), "a line marks its IR");
      expect(row("assembly", "sample of").matches(".linked"), "a line marks its instructions");
      expect(every(".assembly .linked").length === Number(line.querySelector("b").textContent), "a line counts them");
      click(row("assembly", "math.rsq"));
      expect(one(".source .chosen").textContent.includes("normalize"), "an instruction marks its line");
      expect(one(".ir .chosen").textContent.includes("frsq"), "an instruction marks its value");

      press("[");
      await pause();
      expect(every(".pane").length === 4 && row("source", "gl_Position"), "the other stage takes its place");
      const before = getComputedStyle(document.body).backgroundColor;
      press("t");
      expect(getComputedStyle(document.body).backgroundColor !== before, "the theme changes");
    },

    async loop() {
      const [source, ir, assembly, flow] = every(".pane").map((pane) => pane.getBoundingClientRect());
      expect(source.right < ir.left && ir.right < assembly.left && flow.right <= innerWidth, "the panes are side by side");
      expect(every(".flow .back").length === 1 && every(".pressure rect").length === 1, "both drawings have the loop");

      location.hash = "#compute-0-19";
      await pause();
      expect(one(".source .chosen").textContent.includes("texelFetch"), "the address names a line");
      press("ArrowDown");
      expect(one(".source .chosen").textContent.includes("barrier()"), "a key moves down");
      press("n");
      expect(one(".assembly .chosen").dataset.line === "0-20", "a key goes to the line's instructions");
      press("m");
      expect(Number(one(".assembly .chosen i").textContent) === figure("live registers"), "a key finds the peak");
      click(every(".flow g").find((block) => block.textContent.includes("while")));
      expect(row("assembly", "while").matches(".linked"), "a block marks its instructions");
      press("2");
      expect(one(".pane.ir").offsetWidth < 50, "a pane folds");
      press("Escape");
      expect(!one(".linked") && !one(".chosen"), "nothing is left marked");
    },

    async large() {
      const rows = every(".assembly .rows > div");
      expect(rows.length > 10000 && rows.length >= figure("instructions"), "every instruction has a row");
      const chart = one(".pressure svg");
      click(chart, { clientX: chart.getBoundingClientRect().right - 20 });
      await pause();
      expect(rows.indexOf(one(".assembly .chosen")) > 0.9 * rows.length, "the chart leads to its instruction");
      expect(isInSight(one(".assembly .chosen")), "that comes into sight");
    },
  };

  addEventListener("load", async () => {
    await pause();
    await CASES[given.case]().catch((error) => problems.push(String(error)));
    expect(performance.getEntriesByType("resource").length === 0, "it needs no other file");
    document.title = problems.join("; ") || "passed";
  });
}
