// Draws each figure's specification to fit the page. The prose and the tables need none of this.
"use strict";
(() => {
  const MOST_SIZES = 30;
  const views = new Map();

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  async function draw(figure) {
    const chart = figure.querySelector(".chart");
    const spec = JSON.parse(figure.querySelector("script").textContent);
    const { leastWidth, mostWidth, equalAxes, dense, cuts } = spec.usermeta;
    const { clientWidth: room, role, ariaLabel } = chart;
    const spare = Math.max(150, room - leastWidth - 70);
    spec.params.find(({ name }) => name === "labelWidth").value = Math.min(280, 0.32 * room, spare);
    views.get(figure)?.finalize();
    // `ast` interprets expressions, since the page's policy forbids compiling them.
    const options = { ast: true, actions: false, defaultStyle: false, renderer: dense ? "canvas" : "svg" };
    const { view } = await vegaEmbed(chart, spec, options);
    views.set(figure, view);
    // Vega puts a label of its own in the place of the text alternative.
    Object.assign(chart, { role, ariaLabel, ariaRoleDescription: null });

    // Only now is it known how much the axes and labels take. Those of a narrower chart may stick out further.
    for (let pass = 0; pass < 3; pass++) {
      const margins = chart.querySelector(".marks").getBoundingClientRect().width - view.width();
      const width = Math.floor(Math.max(leastWidth, Math.min(mostWidth, room - margins - 2)));
      if (width >= view.width() && (pass || width === view.width())) break;
      const height = equalAxes ? (spec.height * width) / spec.width : spec.height;
      await view.width(width).height(height).resize().runAsync();
    }
    if (cuts) offerCut(figure, view, cuts);
  }

  // cuts.levels[k - 1] is the height above which the tree has at most k clusters.
  function offerCut(figure, view, { levels, heights, branches }) {
    const most = Math.min(heights.length, Math.max(MOST_SIZES, 2 * view.signal("k")));
    const slider = element("input", { type: "range", min: 1, max: most });
    const readout = element("output");
    const controls = element("div", { className: "cut" });
    slider.ariaLabel = "Number of clusters";
    controls.append(slider, readout, element("span", { textContent: "Drag the dashed line or the slider." }));
    figure.querySelector(".cut")?.remove();
    figure.append(controls);

    function cut(k, height) {
      const sizes = branches.filter(([from, to]) => from <= k && k < to).map(([, , size]) => size);
      const shown = sizes.sort((a, b) => b - a).slice(0, MOST_SIZES).map((size) => size.toLocaleString("en"));
      const rest = k > MOST_SIZES ? ` and ${k - MOST_SIZES} more` : "";
      const clusters = `${k} cluster${k === 1 ? "" : "s"}`;
      slider.value = k;
      readout.value = `Cut at ${Number(height.toPrecision(3))}: ${clusters} of ${shown.join(" · ")}${rest}`;
      view.signal("k", k).signal("cut", height).runAsync();
    }

    const picture = figure.querySelector(".marks");
    function drag(event) {
      const y = event.clientY - picture.getBoundingClientRect().top - view.origin()[1] - view.padding().top;
      const [low, high] = view.scale("y").domain();
      const height = Math.max(low, Math.min(high, view.scale("y").invert(y)));
      cut(1 + levels.filter((level) => level > height).length, height);
    }
    const isOnCut = (event) => event.target.closest(".cut_marks");
    picture.addEventListener("pointerdown", (event) => {
      if (!isOnCut(event)) return;
      event.preventDefault();
      picture.setPointerCapture(event.pointerId);
    });
    picture.addEventListener("pointermove", (event) => picture.hasPointerCapture(event.pointerId) && drag(event));
    // A finger on the line moves the line, and anywhere else it scrolls the page.
    picture.addEventListener("touchstart", (event) => isOnCut(event) && event.preventDefault(), { passive: false });
    slider.addEventListener("input", () => cut(slider.valueAsNumber, heights[slider.valueAsNumber - 1]));
    cut(view.signal("k"), view.signal("cut"));
  }

  async function save(figure) {
    const href = URL.createObjectURL(new Blob([await views.get(figure).toSVG()], { type: "image/svg+xml" }));
    element("a", { href, download: `${figure.id}.svg` }).click();
    URL.revokeObjectURL(href);
  }

  const figures = [...document.querySelectorAll("figure")];
  let drawnAt = null;
  async function drawAll() {
    if (drawnAt === document.body.clientWidth || matchMedia("print").matches && drawnAt) return;
    drawnAt = document.body.clientWidth;
    for (const figure of figures) {
      await draw(figure).catch(console.error);
      await new Promise((resolve) => setTimeout(resolve)); // The page stays responsive meanwhile.
    }
    for (const box of document.querySelectorAll(".scroll")) {
      box.classList.toggle("overflowing", box.scrollWidth > box.clientWidth + 2);
    }
    document.body.dataset.drawn = drawnAt;
  }

  for (const figure of figures) {
    const title = "Save this figure";
    figure.append(element("button", { className: "save", textContent: "SVG", title, onclick: () => save(figure) }));
  }
  let drawing = drawAll();
  let settling;
  addEventListener("resize", () => {
    clearTimeout(settling);
    settling = setTimeout(() => (drawing = drawing.then(drawAll)), 250);
  });
})();
