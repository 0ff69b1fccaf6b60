// Drawing a Vega-Lite figure so that all of it fits the page.
const { config, phone } = JSON.parse(document.getElementById("style").textContent);
const NARROWEST_PLOT = 150, NARROWEST_STEP = 56;

// The same figure made narrower by up to `excess` pixels, or null if it cannot be.
function narrower(spec, excess) {
  if (spec.usermeta?.rigid) return null;
  if (spec.columns > 1) return { ...spec, columns: spec.columns - 1 };
  if (spec.spec) {
    const inner = narrower(spec.spec, excess);
    return inner && { ...spec, spec: inner };
  }
  const width = spec.width ?? config.view.continuousWidth;
  if (width.step > NARROWEST_STEP + 20) return { ...spec, width: { step: width.step - 14 } };
  return width > NARROWEST_PLOT ? { ...spec, width: Math.max(NARROWEST_PLOT, width - excess) } : null;
}

// What cannot be made narrow enough is scaled down by the style sheet.
async function drawWithin(plot, spec, values, room) {
  for (;;) {
    const whole = { ...spec, data: { values: values.map((row) => ({ ...row })) }, config: room < 500 ? phone : config };
    const drawn = await vegaEmbed(plot, whole, { renderer: "svg", actions: false, mode: "vega-lite" });
    const width = plot.querySelector("svg").width.baseVal.value;
    spec = width > room / (spec.columns > 1 ? 0.92 : 1) && narrower(spec, width - room);
    if (!spec) return drawn;
    drawn.finalize();
  }
}

// A figure as it is saved: at its full size, beneath a line that says what it shows.
function forFile(spec, values, title) {
  return { ...spec, ...(title && { title }), data: { values: values.map((row) => ({ ...row })) }, config };
}
