// Draws each figure when it comes near the screen, and the rest when the page is idle or printed.
async function show(figure) {
  const part = (name) => figure.querySelector(`.${name}`), { task, name, file } = figure.dataset;
  const data = JSON.parse(figure.querySelector("script").textContent);
  const { names, spec, choose, about, title } = data, everything = unpacked(data);
  const menus = choose.map(() => element("select", { onchange: update }));
  let rows, drawn, subject, filtered, tableOpen = !spec;

  function fillTable() {
    const kept = names.filter((column) => !subject.includes(column));
    filtered = tableOpen && sortableTable(part("rows"), kept, rows, (text) => lookups[task]?.has(text));
    if (!tableOpen) part("rows").replaceChildren();
  }

  async function update() {
    rows = everything;
    menus.forEach((menu, place) => {
      const text = (row) => String(row[choose[place]]);
      const offered = [...new Set(rows.map(text))], wanted = offered.includes(menu.value) ? menu.value : offered[0];
      menu.replaceChildren(...offered.map((value) => new Option(value, value, false, value === wanted)));
      menu.disabled = offered.length < 2;
      rows = rows.filter((row) => text(row) === wanted);
    });
    subject = about.filter((column) => rows.every((row) => row[column] === rows[0][column] && row[column] !== null));
    part("subject").textContent = subject.map((column) => ` ${heading(column)}: ${rows[0][column]}.`).join("");
    fillTable();
    if (!spec) return;
    drawn?.finalize();
    drawn = await drawWithin(part("plot"), spec, rows, figure.clientWidth);
  }

  const shown = () => ({
    words: [file, name, ...subject.map((column) => rows[0][column])],
    figure: spec && forFile(spec, rows, subject.length && [title, part("subject").textContent.trim()]),
    names,
    rows: filtered ? filtered() : rows,
  });
  part("choices").append(...menus.map((menu, place) => element("label", {}, `${heading(choose[place])} `, menu)));
  if (spec) part("tools").append(button("Table", () => { tableOpen = !tableOpen; fillTable(); }));
  part("tools").append(...saveButtons(shown, spec));
  await update();
  figure.classList.add("drawn");
}

const waiting = new Set(document.querySelectorAll("figure:has(script)"));
const showOnce = async (figure) => waiting.delete(figure) && show(figure);
let typedAt = 0;
addEventListener("input", () => { typedAt = performance.now(); });
const showWhenIdle = () => setTimeout(() => {
  const [next] = waiting;
  if (typedAt && performance.now() - typedAt < 1000) showWhenIdle();
  else if (next) showOnce(next).finally(showWhenIdle);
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
