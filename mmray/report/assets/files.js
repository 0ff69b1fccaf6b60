// Saving what is shown as CSV, SVG or PNG, under a name that says what it is.
const DOTS_PER_INCH = 300, POINTS_PER_INCH = 72, PNG_HEADER_BYTES = 33;

// A leading apostrophe keeps a spreadsheet from reading text as a formula.
function csvField(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

function csvFile(names, rows) {
  const lines = [names, ...rows.map((row) => names.map((name) => row[name]))];
  return new Blob(["\ufeff", ...lines.map((line) => line.map(csvField).join(",") + "\r\n")], { type: "text/csv" });
}

function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

// A canvas writes no resolution, so the PNG gets its pHYs chunk here, in dots per metre.
async function pngFile(view) {
  const canvas = await view.toCanvas(DOTS_PER_INCH / POINTS_PER_INCH);
  const image = await new Promise((done) => canvas.toBlob(done));
  const chunk = new Uint8Array(21), numbers = new DataView(chunk.buffer);
  numbers.setUint32(0, 9);
  chunk.set(new TextEncoder().encode("pHYs"), 4);
  for (const at of [8, 12]) numbers.setUint32(at, Math.round(DOTS_PER_INCH / 0.0254));
  chunk[16] = 1;
  numbers.setInt32(17, crc32(chunk.subarray(4, 17)));
  return new Blob([image.slice(0, PNG_HEADER_BYTES), chunk, image.slice(PNG_HEADER_BYTES)], { type: "image/png" });
}

const svgFile = async (view) => new Blob([await view.toSVG()], { type: "image/svg+xml" });

function download(words, ending, content) {
  const plain = (word) => String(word).toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("_").slice(0, 40);
  const name = `${words.map(plain).filter(Boolean).join("-")}.${ending}`;
  element("a", { download: name, href: URL.createObjectURL(content) }).click();
}

// `shown` returns the words of the file's name, the whole figure, and the table's names and rows.
function saveButtons(shown, withImages) {
  const image = (ending, file) => button(ending.toUpperCase(), async () => {
    const { words, figure } = shown();
    const drawn = await vegaEmbed(element("div"), figure, { actions: false, mode: "vega-lite" });
    download(words, ending, await file(drawn.view));
    drawn.finalize();
  });
  const csv = button("CSV", () => {
    const { words, names, rows } = shown();
    download(words, "csv", csvFile(names, rows));
  });
  return withImages ? [image("svg", svgFile), image("png", pngFile), csv] : [csv];
}
