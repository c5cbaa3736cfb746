// Keeps the page live. The server has escaped everything, and parsing runs no script.
async function refresh() {
  const state = document.querySelector("#state");
  try {
    const reading = document.hidden || !getSelection().isCollapsed;
    if (!reading) {
      const html = await (await fetch(location.href)).text();
      const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("#live");
      const shown = document.querySelector("#live");
      if (fresh.innerHTML !== shown.innerHTML) shown.replaceWith(fresh);
    }
    state.className = "on";
  } catch {
    state.className = "off";
  }
  setTimeout(refresh, 2000);
}

if (document.querySelector("#live")) setTimeout(refresh, 2000);
