// Long data are held deflated, as base64. They become JSON again before anything reads them.
for (const script of document.querySelectorAll("script[type='application/json']")) {
  if (script.textContent.startsWith("{")) continue;
  const text = atob(script.textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  script.textContent = await new Response(stream).text();
}
