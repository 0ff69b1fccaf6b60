// Tables that sort, filter and download. Every value reaches the page as a text node.
const FIRST_ROWS = 15, MORE_ROWS = 200;
const HEADINGS = {
  ci_low: "95% low", ci_high: "95% high", p_value: "p", q_value: "q",
};
const INITIALS = /\b(auc|sd|mcc|vip|[tf][pn]|[ab])\b/gi;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, text);

function heading(name) {
  if (Object.hasOwn(HEADINGS, name)) return HEADINGS[name];
  if (!/^[a-z][a-z0-9_]*$/.test(name)) return name;
  return (name[0].toUpperCase() + name.slice(1)).replaceAll("_", " ").replace(INITIALS, (word) => word.toUpperCase());
}

function cellText(value, whole) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value ?? "";
  const size = Math.abs(value);
  if (whole || size >= 1000) return Math.round(value).toLocaleString("en");
  if (size > 0 && size < 0.001) return size < 0.0001 ? value.toExponential(1) : value.toFixed(4);
  return value.toFixed(size < 10 ? 3 : 1);
}

function compare(a, b) {
  return typeof a === "number" ? a - b : String(a).localeCompare(b, "en", { numeric: true });
}

function sortableTable(names, rows) {
  let limit = rows.length <= 2 * FIRST_ROWS ? rows.length : FIRST_ROWS, ordered = rows;
  const all = (test) => names.map((_, at) => rows.every((row) => row[at] === null || test(row[at])));
  const numeric = all((value) => typeof value === "number"), whole = all(Number.isInteger);
  const short = all((value) => String(value).length <= 24);
  const kind = (at) => (numeric[at] ? "number" : short[at] ? "short" : "long");
  const body = element("tbody"), count = element("span");
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter", oninput: fill });
  const more = button("Show more", () => { limit += MORE_ROWS; fill(); });
  const headers = names.map((name, at) =>
    element("th", { className: kind(at) }, button(heading(name), () => sortBy(at))));

  function sortBy(at) {
    const sign = headers[at].ariaSort === "ascending" ? -1 : 1;
    for (const header of headers) header.ariaSort = null;
    headers[at].ariaSort = sign > 0 ? "ascending" : "descending";
    ordered = [...rows].sort((a, b) =>
      a[at] === null || b[at] === null ? (a[at] === null) - (b[at] === null) : sign * compare(a[at], b[at]));
    fill();
  }

  function fill() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const found = ordered.filter((row) => words.every((word) => row.join("\n").toLowerCase().includes(word)));
    const cell = (value, at) => element("td", { className: kind(at) }, cellText(value, whole[at]));
    body.replaceChildren(...found.slice(0, limit).map((row) => element("tr", {}, ...row.map(cell))));
    count.textContent = `${body.rows.length} of ${found.length.toLocaleString("en")} rows`;
    more.hidden = found.length <= limit;
  }

  fill();
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headers)), body);
  const find = rows.length > FIRST_ROWS ? [element("div", { className: "find" }, filter, count, more)] : [];
  return [...find, element("div", { className: "scroll" }, table)];
}

// A leading apostrophe keeps a spreadsheet from reading text as a formula.
function csvField(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

function csvFile(names, rows) {
  const lines = [names, ...rows].map((row) => row.map(csvField).join(",") + "\r\n");
  return new Blob(["\ufeff", ...lines], { type: "text/csv" });
}

function download(name, content) {
  element("a", { download: name, href: content instanceof Blob ? URL.createObjectURL(content) : content }).click();
}
