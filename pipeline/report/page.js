// Draws each figure's specification to fit the page. The prose and the tables need none of this.
"use strict";
(() => {
  const MOST_SIZES = 30;
  const FINGER = 24; // How far from a mark a tap still finds it, in pixels.
  const views = new Map();
  const cutsMade = new Map();

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  async function draw(figure) {
    const chart = figure.querySelector(".chart");
    const { clientWidth: room, role, ariaLabel } = chart;
    const wide = JSON.parse(figure.querySelector("script").textContent);
    const spec = (room < wide.usermeta.leastWidth + 200 && wide.usermeta.narrow) || wide;
    const { leastWidth, mostWidth, equalAxes, dense, cuts } = spec.usermeta;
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
    view.addEventListener("click", (event, item) => tell(view, event, item));
  }

  // Where a pointer is in the coordinates of a chart's marks.
  function within(view, event) {
    const { left, top } = view.container().querySelector(".marks").getBoundingClientRect();
    const [x, y] = view.origin();
    return [event.clientX - left - x - view.padding().left, event.clientY - top - y - view.padding().top];
  }

  function* told(node) {
    if (node.tooltip) yield node;
    for (const child of node.items ?? []) yield* told(child);
  }

  // A finger cannot hover, and is wider than a point: a tap shows the tooltip of the nearest mark.
  function tell(view, event, hit) {
    const [x, y] = within(view, event);
    let [item, least] = [hit?.tooltip ? hit : null, FINGER];
    for (const each of item ? [] : told(view.scenegraph().root)) {
      const { x1, x2, y1, y2 } = each.bounds && !each.bounds.empty() && !each.mark.marktype.match(/area|line/)
        ? each.bounds : { x1: each.x, x2: each.x, y1: each.y, y2: each.y };
      const distance = Math.hypot(Math.max(x1 - x, 0, x - x2), Math.max(y1 - y, 0, y - y2));
      if (distance < least) [item, least] = [each, distance];
    }
    view.tooltip()(null, event, item, item?.tooltip);
    const tip = document.querySelector("#vg-tooltip-element.visible");
    if (!tip) return;
    tip.style.left = "0";
    tip.style.left = `${Math.max(4, Math.min(event.clientX - tip.offsetWidth / 2, innerWidth - tip.offsetWidth - 4))}px`;
    tip.style.top = `${Math.max(4, event.clientY - tip.offsetHeight - FINGER)}px`;
  }

  const hideTooltip = () => document.querySelector("#vg-tooltip-element")?.classList.remove("visible");
  addEventListener("touchstart", hideTooltip, { passive: true });

  // cuts.levels[k - 1] is the height above which the tree has at most k clusters.
  function offerCut(figure, view, { levels, heights, branches, palette }) {
    const chosen = { k: view.signal("k"), colours: view.signal("colours") };
    const most = Math.min(heights.length, Math.max(MOST_SIZES, 2 * view.signal("k")));
    const slider = element("input", { type: "range", min: 1, max: most });
    const readout = element("output");
    const controls = element("div", { className: "cut" });
    slider.ariaLabel = "Number of clusters";
    controls.append(slider, readout, element("span", { textContent: "Drag the dashed line or the slider." }));
    figure.querySelector(".cut")?.remove();
    figure.append(controls);

    function cut(k, height) {
      const crossed = branches.filter(([from, to]) => from <= k && k < to).sort((a, b) => b[2] - a[2]);
      const shown = crossed.slice(0, MOST_SIZES).map(([, , size]) => size.toLocaleString("en"));
      const starts = new Map(crossed.map(([, , , tip], rank) => [tip, palette[rank % palette.length]]));
      let colour;
      const colours = k === chosen.k ? chosen.colours : chosen.colours.map((_, tip) => (colour = starts.get(tip) ?? colour));
      cutsMade.set(figure, [k, height]);
      const rest = k > MOST_SIZES ? ` and ${k - MOST_SIZES} more` : "";
      const clusters = `${k} cluster${k === 1 ? "" : "s"}`;
      slider.value = k;
      readout.value = `Cut at ${Number(height.toPrecision(3))}: ${clusters} of ${shown.join(" · ")}${rest}`;
      view.signal("k", k).signal("cut", height).signal("colours", colours).runAsync();
    }

    const picture = figure.querySelector(".marks");
    function drag(event) {
      const [, y] = within(view, event);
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
    cut(...(cutsMade.get(figure) ?? [view.signal("k"), view.signal("cut")]));
  }

  async function save(figure) {
    const href = URL.createObjectURL(new Blob([await views.get(figure).toSVG()], { type: "image/svg+xml" }));
    element("a", { href, download: `${figure.id}.svg` }).click();
    URL.revokeObjectURL(href);
  }

  const figures = [...document.querySelectorAll("figure")];
  let drawnAt = null;

  // Charts grow as they are drawn, and would push away the section that a link has led to.
  let target = location.hash;
  addEventListener("hashchange", () => (target = document.body.dataset.drawn ? "" : location.hash));
  for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) addEventListener(type, () => (target = ""), { passive: true });
  const keepPlace = () => document.getElementById(target.slice(1))?.scrollIntoView();
  async function drawAll() {
    if (drawnAt === document.body.clientWidth || matchMedia("print").matches && drawnAt) return;
    drawnAt = document.body.clientWidth;
    for (const figure of figures) {
      await draw(figure).catch(console.error);
      keepPlace();
      await new Promise((resolve) => setTimeout(resolve)); // The page stays responsive meanwhile.
    }
    for (const box of document.querySelectorAll(".scroll")) {
      box.classList.toggle("overflowing", box.scrollWidth > box.clientWidth + 2);
    }
    keepPlace();
    target = "";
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
