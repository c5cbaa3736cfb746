// <quark-chart> draws what charts.py put in its `drawing` attribute. Labels are only ever text.
customElements.define("quark-chart", class extends HTMLElement {
  static observedAttributes = ["drawing"];
  #drawing;
  #selected;
  #placeAt;
  #resizing = new ResizeObserver(() => this.#draw());
  #readout = this.#part("div", "readout");
  #legend = this.#part("div", "legend");
  #plot = this.#shape("svg", { part: "plot", tabindex: 0, role: "img" });

  constructor() {
    super();
    this.#readout.ariaLive = "polite";
    this.#plot.onpointerdown = this.#plot.onpointermove = (event) => {
      // A band can be narrower than a finger.
      const pixel = event.clientX - this.#plot.getBoundingClientRect().left;
      const [from, place, to] = [-4, 0, 4].map((by) => this.#placeAt(pixel + by));
      const distances = this.#drawing.places.map((each) => Math.abs(each - place));
      this.#select(distances.indexOf(Math.min(...distances)), from, to);
    };
    this.#plot.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) this.#select(this.#selected + step);
    };
    this.attachShadow({ mode: "open" }).append(this.#readout, this.#plot, this.#legend);
  }

  connectedCallback() {
    this.#resizing.observe(this.#plot);
  }

  disconnectedCallback() {
    this.#resizing.disconnect();
  }

  attributeChangedCallback() {
    this.#drawing = JSON.parse(this.getAttribute("drawing"));
    const { title, bands, selected } = this.#drawing;
    this.#plot.ariaLabel = `${title}. The arrow keys read each point; a table follows.`;
    const kinds = new Map(bands.map(({ name, colour }) => [name, colour]));
    this.#legend.replaceChildren(...[...kinds].map(([name, colour]) => this.#entry("band", colour, `Shaded: ${name.toLowerCase()}`)));
    this.#select(this.#selected ?? selected);
  }

  #draw() {
    const { places, ticks, series, bands, bars, levels } = this.#drawing;
    const { width, height } = this.#plot.getBoundingClientRect();
    if (!width) return;
    const add = (...shape) => this.#plot.appendChild(this.#shape(...shape));
    const paint = (colour) => `var(--${colour})`;
    const [top, bottom, right] = [6, height - 22, width - 6];
    const [low, high] = [levels[0][0], levels.at(-1)[0]];
    const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);

    this.#plot.replaceChildren();
    const labels = levels.map(([value, text]) => add("text", { y: y(value) + 4, "text-anchor": "end" }, text));
    const left = Math.max(...labels.map((label) => label.getComputedTextLength())) + 8;
    for (const label of labels) label.setAttribute("x", left - 8);
    for (const [value] of levels) add("path", { d: `M${left},${y(value)} H${right}`, stroke: paint("rule") });

    const margin = places.at(-1) === places[0] ? 1 : bars ? (places[1] - places[0]) / 2 : 0;
    const [first, last] = [places[0] - margin, places.at(-1) + margin];
    const scale = (right - left) / (last - first);
    const x = (place) => left + (Math.min(Math.max(place, first), last) - first) * scale;
    this.#placeAt = (pixel) => first + (pixel - left) / scale;

    const marks = ticks.map(([place, text]) => add("text", { x: x(place), y: height - 5, "text-anchor": "middle" }, text));
    const lengths = marks.map((mark) => mark.getComputedTextLength());
    const every = ticks.length > 1 ? Math.ceil((Math.max(...lengths) + 16) / (x(ticks[1][0]) - x(ticks[0][0]))) : 1;
    marks.forEach((mark, n) => (n % every ? mark.remove() : mark.setAttribute("x", Math.max(lengths[n] / 2, Math.min(x(ticks[n][0]), width - lengths[n] / 2)))));

    const shade = (start, end, colour, opacity, least) =>
      add("rect", { x: x(start) - least / 2, y: top, width: x(end) - x(start) + least, height: bottom - top, fill: paint(colour), opacity });
    for (const { start, end, colour } of bands) shade(start, end, colour, 0.2, 2);
    shade(places[this.#selected], places[this.#selected], "soft", 0.7, 1);

    const stacked = places.map(() => 0);
    const thickness = Math.min(48, 1.44 * margin * scale);
    for (const { values, colour, dashed } of series) {
      const known = places.map((_, n) => n).filter((n) => values[n] !== null);
      const fill = paint(colour);
      if (!bars) {
        const points = known.map((n) => `${x(places[n])},${y(values[n])}`).join(" ");
        add("polyline", { points, fill: "none", stroke: fill, "stroke-width": dashed ? 1.5 : 2, "stroke-dasharray": dashed ? "5 4" : "none", "stroke-linejoin": "round" });
      }
      for (const n of known) {
        const r = n === this.#selected ? 4.5 : known.length <= 20 && !dashed ? 2.5 : 0;
        if (bars) add("rect", { x: x(places[n]) - thickness / 2, y: y((stacked[n] += values[n])), width: thickness, height: y(0) - y(values[n]), fill });
        else if (r) add("circle", { cx: x(places[n]), cy: y(values[n]), r, fill });
      }
    }
  }

  // Reads out a point, and the bands that lie there, or else between `from` and `to`.
  #select(point, from, to) {
    const { places, labels, series, bands } = this.#drawing;
    const n = (this.#selected = Math.max(0, Math.min(point, labels.length - 1)));
    const here = bands.filter(({ start, end }) => start <= (to ?? places[n]) && (from ?? places[n]) <= end);
    this.#readout.replaceChildren(
      this.#part("bdi", "place", labels[n]),
      ...series.map(({ name, colour, dashed, texts }) =>
        this.#entry(dashed ? "dashed" : "line", colour, name, " ", this.#part("b", "value", texts[n]))),
      ...here.map(({ name, colour, extent }) => this.#entry("band", colour, name, " ", this.#part("b", "extent", extent))),
    );
    this.#draw();
  }

  #entry(kind, colour, name, ...value) {
    const key = this.#part("i", `key ${kind}`);
    key.style.color = `var(--${colour})`;
    return this.#part("span", "entry", key, this.#part("bdi", "name", name), ...value);
  }

  #shape(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  #part(tag, part, ...children) {
    const element = document.createElement(tag);
    element.part = part;
    element.append(...children);
    return element;
  }
});
