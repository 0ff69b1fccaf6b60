// Tables that sort and filter. Every value reaches the page as a text node.
const FIRST_ROWS = 15, MORE_ROWS = 200;
const HEADINGS = {
  ci_low: "95% low", ci_high: "95% high", p_value: "p", q_value: "q", proportional_p_value: "Proportional p",
  hazard_ratio_low: "95% low", hazard_ratio_high: "95% high",
  c_index_gain: "C-index gain", r2_gain: "R² gain", mz: "m/z", inchikey: "InChIKey", chebi: "ChEBI", pubchem: "PubChem",
};
const INITIALS = /\b(auc|sd|mcc|vip|hmdb|kegg|cas|r2[xy]|[tf][pn]|[ab])\b/gi;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, text);

// The rows of a table that Python has packed, as objects.
function unpacked({ names, columns }) {
  const lists = columns.map((column) => column.codes?.map((code) => column.levels[code]) ?? column);
  return lists[0].map((_, at) => {
    const row = {};
    names.forEach((name, place) => { row[name] = lists[place][at]; });
    return row;
  });
}

function heading(name) {
  if (Object.hasOwn(HEADINGS, name)) return HEADINGS[name];
  if (!/^[a-z][a-z0-9_]*$/.test(name)) return name;
  return (name[0].toUpperCase() + name.slice(1)).replaceAll("_", " ").replace(INITIALS, (word) => word.toUpperCase());
}

const thousands = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

function cellText(value, whole) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value ?? "";
  const size = Math.abs(value);
  if (whole || size >= 1000) return thousands.format(value);
  if (size > 0 && size < 0.01) return size < 0.0001 ? value.toExponential(1) : value.toFixed(4);
  return value.toFixed(size < 10 ? 3 : 1);
}

function compare(a, b) {
  return typeof a === "number" ? a - b : String(a).localeCompare(b, "en", { numeric: true });
}

// A table too wide for its place shows each row as a block of names and values.
function stackIfTooWide(box) {
  box.classList.remove("stacked");
  box.classList.toggle("stacked", box.scrollWidth > box.clientWidth + 1);
}

addEventListener("resize", () => document.querySelectorAll(".scroll").forEach(stackIfTooWide));

// Fills `place` with a table. Returns a function that gives the rows as they are filtered and sorted.
function sortableTable(place, offered, rows, isFeature = () => false) {
  const names = offered.filter((name) => rows.some((row) => row[name] != null));
  let limit = rows.length <= 2 * FIRST_ROWS ? rows.length : FIRST_ROWS, ordered = rows, found, shownText;
  const all = (test) => new Set(names.filter((name) => rows.every((row) => row[name] == null || test(row[name]))));
  const numeric = all((value) => typeof value === "number"), whole = all(Number.isInteger);
  const short = all((value) => String(value).length <= 24);
  const kind = (name) => (numeric.has(name) ? "number" : short.has(name) ? "short" : "long");
  const text = (row, name) => cellText(row[name], whole.has(name));
  const body = element("tbody"), count = element("span");
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter", oninput: fill });
  const more = button("Show more", () => { limit += MORE_ROWS; fill(); });
  const headers = names.map((name, at) =>
    element("th", { className: kind(name) }, button(heading(name), () => sortBy(name, headers[at]))));
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headers)), body);
  const box = element("div", { className: "scroll" }, table);

  function sortBy(name, header) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    ordered = [...rows].sort(({ [name]: a }, { [name]: b }) =>
      a == null || b == null ? (a == null) - (b == null) : sign * compare(a, b));
    fill();
  }

  function cell(row, name) {
    const words = text(row, name), made = element("td", { className: kind(name) });
    made.dataset.name = heading(name);
    made.append(isFeature(row[name]) ? element("button", { type: "button", className: "feature" }, words) : words);
    return made;
  }

  function matching(words) {
    shownText ??= new Map(rows.map((row) => [row, names.map((name) => text(row, name)).join("\n").toLowerCase()]));
    return ordered.filter((row) => words.every((word) => shownText.get(row).includes(word)));
  }

  function fill() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    found = words.length ? matching(words) : ordered;
    body.replaceChildren(...found.slice(0, limit).map((row) => element("tr", {}, ...names.map((name) => cell(row, name)))));
    count.textContent = `${body.rows.length} of ${thousands.format(found.length)} rows`;
    more.hidden = found.length <= limit;
    stackIfTooWide(box);
  }

  const find = rows.length > FIRST_ROWS ? [element("div", { className: "find" }, filter, count, more)] : [];
  place.replaceChildren(...find, box);
  fill();
  return () => found;
}
