// Runs the chart script, which the page carries gzipped. The page's policy names its hash.
(async () => {
  const bytes = Uint8Array.from(atob(document.currentScript.dataset.packed), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const script = document.createElement("script");
  script.textContent = await new Response(stream).text();
  document.body.append(script);
})();
