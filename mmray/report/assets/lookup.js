// The look-up: type part of a feature's name or id, or click it anywhere, to see all about it.
const MOST_MATCHES = 10, NOT_DESCRIPTIONS = ["feature", "log", "zeros", "place", "verdict", "relied_on"];
const FIGURE_TITLES = { values: "Values", roc: "ROC curve", survival: "Kaplan-Meier curves" };
const bare = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

function lookUpIn(panel) {
  const part = (name) => panel.querySelector(`.${name}`), input = panel.querySelector("input");
  const data = JSON.parse(panel.querySelector("script").textContent);
  const [features, scales, samples, groups, effects] =
    ["features", "scales", "samples", "groups", "effects"].map((name) => unpacked(data[name]));
  const described = data.features.names.filter((name) => !NOT_DESCRIPTIONS.includes(name));
  const positions = new Map(features.map(({ feature }, at) => [feature, at])), bytes = atob(data.codes);
  const listed = features.map((row, at) => {
    const texts = [row.feature, ...described.filter((name) => name !== "block").map((name) => row[name])];
    return { at, texts: texts.filter((text) => text !== null).map((text) => bare(String(text))) };
  }).sort((a, b) => (features[a.at].place ?? features.length) - (features[b.at].place ?? features.length));
  const modalities = new Set(data.ranks.map(({ modality }) => modality));
  let views = [], wanted, drawing = Promise.resolve();

  // An exact name or id comes first, then a name that starts so or holds it, then the clearer finding.
  function matches(typed) {
    const whole = bare(typed), words = typed.split(/\s+/).map(bare);
    const found = listed.filter(({ texts }) => words.every((word) => texts.some((text) => text.includes(word))));
    const closeness = ({ at, texts }) => [
      features[at].feature === typed.trim(), texts.includes(whole), texts[0].startsWith(whole), texts[0].includes(whole),
    ].reduce((sum, holds) => 2 * sum + holds, 0);
    return found.map((one) => [one.at, closeness(one)]).sort((a, b) => b[1] - a[1]).map(([at]) => at);
  }

  function valuesOf(at) {
    const { log, zeros } = features[at], { low, step } = scales[at];
    const places = Math.min(20, Math.max(0, Math.floor(-Math.log10(step || 1e-6)) + (data.bytes < 2)));
    return samples.flatMap((sample, row) => {
      const first = (at * samples.length + row) * data.bytes;
      const code = bytes.charCodeAt(first) + (data.bytes > 1 ? 256 * bytes.charCodeAt(first + 1) : 0);
      const value = low + (code - 1) * step, rounded = log ? (2 ** value).toPrecision(4) : value.toFixed(places);
      return code ? [{ ...sample, value: Number(rounded), zero: zeros && code === 1 }] : [];
    }).sort((a, b) => a.value - b.value);
  }

  // A row for each model, with a column for each modality.
  function ranksOf(at) {
    const rows = new Map();
    for (const { model, modality, places, of } of data.ranks.filter(({ places }) => places[at])) {
      rows.set(model, { ...rows.get(model), [modality]: `${thousands.format(places[at])} of ${thousands.format(of)}`, model });
    }
    return [...rows.values()];
  }

  function table(title, names, rows) {
    const place = element("div");
    if (rows.length) sortableTable(place, names.filter((name) => name !== "at"), rows);
    return rows.length ? [element("div", {}, element("h4", {}, title), place)] : [];
  }

  async function figure(name, feature, own) {
    const [low, high] = [own[0].value, own.at(-1).value], log = feature.log && high > 5 * low;
    const scaled = (channel) => (log ? onLogScale(channel, low, high) : channel);
    const spec = JSON.parse(JSON.stringify(data.figures[name]), (_, node) =>
      (node?.field === "value" && node.scale ? scaled({ ...node, title: feature.feature }) : node));
    const rows = featureTables[name](own, log, data.cases), plot = element("div", { className: "plot" });
    const shown = () => ({
      words: [panel.dataset.file, name, feature.feature],
      figure: forFile(spec, rows, [FIGURE_TITLES[name], `Feature: ${feature.feature}.`]),
      names: Object.keys(rows.at(-1)),
      rows,
    });
    if (!rows.length) return;
    part("plots").append(element("div", {}, plot, element("div", { className: "tools" }, ...saveButtons(shown, true))));
    views.push(await drawWithin(plot, spec, rows, panel.clientWidth));
  }

  async function draw(at) {
    const feature = features[at], own = valuesOf(at), ofIt = (row) => row.at === at;
    const verdict = [feature.verdict, feature.relied_on && "the models rely on it"].filter(Boolean).join("; ");
    const facts = described.filter((name) => feature[name] !== null).map((name) => `${heading(name)}: ${feature[name]}`);
    views.splice(0).forEach((view) => view.finalize());
    part("answer").replaceChildren(
      element("h3", {}, feature.feature, " ", element("span", {}, verdict)),
      element("p", { className: "aside" }, facts.join(" · ")),
      element("div", { className: "plots" }),
      element("div", { className: "facts" }),
      element("p", { className: "aside" }, data.note));
    part("facts").append(
      ...table("Effects", data.effects.names, effects.filter(ofIt)),
      ...table("Values and gaps", data.groups.names, groups.filter(ofIt)),
      ...table("Rank in the models", ["model", ...modalities], ranksOf(at)));
    panel.querySelectorAll(".scroll").forEach(stackIfTooWide);
    for (const name of own.length ? Object.keys(data.figures) : []) await figure(name, feature, own);
    part("answer").dataset.feature = feature.feature;
  }

  // One at a time, and only the latest of those that were asked for meanwhile.
  function select(at) {
    wanted = at;
    drawing = drawing.then(() => wanted === at && draw(at)).catch(reportError);
  }

  function offer() {
    const typed = input.value, found = typed.trim() ? matches(typed) : listed.map(({ at }) => at);
    const more = found.length - MOST_MATCHES, rest = more > 0 ? `and ${thousands.format(more)} more` : "";
    const choices = found.slice(0, MOST_MATCHES).map((at) => button(features[at].feature, () => select(at)));
    part("matches").replaceChildren(...choices, found.length ? rest : "No feature has that in its name or ids.");
    if (typed.trim() && found.length) return select(found[0]);
    wanted = null;
    drawing = drawing.then(() => wanted === null && part("answer").replaceChildren());
  }

  // From a figure or a table it opens above the page, so that the reader keeps their place.
  function open(name) {
    const home = panel.parentElement, dialog = document.querySelector("dialog");
    home.style.minHeight = `${home.offsetHeight}px`;
    dialog.append(panel);
    dialog.onclose = () => { home.append(panel); input.value = ""; offer(); home.style.minHeight = ""; };
    dialog.showModal();
    input.value = name;
    offer();
  }

  input.oninput = offer;
  offer();
  return { has: (name) => positions.has(name), open };
}

const lookups = Object.fromEntries(
  [...document.querySelectorAll(".lookup")].map((panel) => [panel.dataset.task, lookUpIn(panel)]));

// The feature that a cell, a mark or an axis label stands for, with its task's look-up.
function pointedAt({ target }) {
  const lookup = lookups[target.closest("figure")?.dataset.task], datum = target.__data__?.datum;
  const names = target.matches("button.feature") ? [target.textContent] : [datum?.feature, datum?.value];
  const name = names.find((text) => lookup?.has(text));
  return name === undefined ? null : { lookup, name };
}

addEventListener("pointerover", (event) => pointedAt(event) && event.target.style.setProperty("cursor", "pointer"));
addEventListener("click", (event) => {
  const found = pointedAt(event);
  if (found) found.lookup.open(found.name);
  else if (event.target.matches("dialog, dialog > .close")) document.querySelector("dialog").close();
});
