// Draws each figure when it comes near the screen, and the rest when the page is idle or printed.
const { config, phone } = JSON.parse(document.getElementById("style").textContent);
const PRINT_SCALE = 300 / 72, NARROWEST_PLOT = 150, SMALLEST_SCALE = 0.8;

// The same figure made narrower by up to `excess` pixels, or null if it cannot be.
function narrower(spec, excess) {
  if (spec.columns > 1) return { ...spec, columns: spec.columns - 1 };
  if (spec.spec) {
    const inner = narrower(spec.spec, excess);
    return inner && { ...spec, spec: inner };
  }
  const width = spec.width ?? config.view.continuousWidth;
  return width > NARROWEST_PLOT ? { ...spec, width: Math.max(NARROWEST_PLOT, width - excess) } : null;
}

async function drawWithin(plot, spec, values) {
  const room = plot.parentElement.clientWidth, style = room < 500 ? phone : config;
  for (;;) {
    const whole = { ...spec, data: { values }, config: style };
    const drawn = await vegaEmbed(plot, whole, { renderer: "svg", actions: false, mode: "vega-lite" });
    const svg = plot.querySelector("svg"), width = svg.width.baseVal.value;
    spec = width > room / (spec.columns > 1 ? 0.92 : 1) && narrower(spec, width - room);
    if (!spec) {
      if (width > room) Object.assign(svg.style, { width: `${Math.max(room, width * SMALLEST_SCALE)}px`, height: "auto" });
      return drawn;
    }
    drawn.finalize();
  }
}

async function show(figure) {
  const part = (name) => figure.querySelector(`.${name}`), file = figure.dataset.name;
  const { names, columns, spec, choose } = JSON.parse(figure.querySelector("script").textContent);
  const everything = columns[0].map((_, row) => columns.map((column) => column[row]));
  const menus = choose.map((name) => element("select", { onchange: update }));
  let rows, drawn, tableOpen = !spec;

  function fillTable() {
    const kept = (_, at) => !choose.includes(names[at]) && rows.some((row) => row[at] !== null);
    const table = tableOpen ? sortableTable(names.filter(kept), rows.map((row) => row.filter(kept))) : [];
    part("rows").replaceChildren(...table);
  }

  async function update() {
    rows = everything;
    menus.forEach((menu, place) => {
      const text = (row) => String(row[names.indexOf(choose[place])]);
      const offered = [...new Set(rows.map(text))], wanted = offered.includes(menu.value) ? menu.value : offered[0];
      menu.replaceChildren(...offered.map((value) => new Option(value, value, false, value === wanted)));
      menu.disabled = offered.length < 2;
      rows = rows.filter((row) => text(row) === wanted);
    });
    fillTable();
    if (!spec) return;
    drawn?.finalize();
    const values = rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
    drawn = await drawWithin(part("plot"), spec, values);
  }

  part("choices").append(...menus.map((menu, place) => element("label", {}, `${heading(choose[place])} `, menu)));
  if (spec) {
    part("tools").append(
      button("Table", () => { tableOpen = !tableOpen; fillTable(); }),
      button("SVG", async () => download(`${file}.svg`, await drawn.view.toImageURL("svg"))),
      button("PNG", async () => download(`${file}.png`, await drawn.view.toImageURL("png", PRINT_SCALE))));
  }
  part("tools").append(button("CSV", () => download(`${file}.csv`, csvFile(names, rows))));
  await update();
  figure.classList.add("drawn");
}

const waiting = new Set(document.querySelectorAll("figure:has(script)"));
const showOnce = async (figure) => waiting.delete(figure) && show(figure);
const showWhenIdle = () => setTimeout(() => {
  const [next] = waiting;
  if (next) showOnce(next).finally(showWhenIdle);
}, 30);

const near = new IntersectionObserver(
  (seen) => seen.forEach((entry) => entry.isIntersecting && showOnce(entry.target)), { rootMargin: "600px" });
waiting.forEach((figure) => near.observe(figure));
addEventListener("beforeprint", () => waiting.forEach(showOnce));
showWhenIdle();

const reading = new IntersectionObserver((seen) => {
  const section = seen.findLast((entry) => entry.isIntersecting)?.target;
  if (!section) return;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${section.id}` ? "true" : null;
}, { rootMargin: "-20% 0px -79% 0px" });
document.querySelectorAll("section").forEach((section) => reading.observe(section));
