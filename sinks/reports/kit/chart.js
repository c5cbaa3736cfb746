// <quark-chart> draws what charts.py put in its `drawing` attribute. Labels are only ever text.
customElements.define("quark-chart", class extends HTMLElement {
  static observedAttributes = ["drawing"];
  #chart;
  #drawing;
  #selected;
  #scheme = matchMedia("(prefers-color-scheme: dark)");
  #readout = this.#part("div", "readout");
  #legend = this.#part("div", "legend");
  #canvas = this.#part("canvas", "canvas");

  constructor() {
    super();
    this.#readout.ariaLive = "polite";
    Object.assign(this.#canvas, { tabIndex: 0, role: "img" });
    this.#canvas.onpointerdown = this.#canvas.onpointermove = (event) => {
      // A band can be narrower than a finger.
      const [from, place, to] = [-4, 0, 4].map((by) => this.#chart.scales.x.getValueForPixel(event.offsetX + by));
      const distances = this.#drawing.places.map((each) => Math.abs(each - place));
      this.#select(distances.indexOf(Math.min(...distances)), from, to);
    };
    this.#canvas.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) this.#select(this.#selected + step);
    };
    this.attachShadow({ mode: "open" }).append(this.#readout, this.#part("div", "plot", this.#canvas), this.#legend);
  }

  connectedCallback() {
    this.#scheme.onchange = () => this.#draw();
    this.#draw();
  }

  disconnectedCallback() {
    this.#scheme.onchange = null;
    this.#chart?.destroy();
    this.#chart = undefined;
  }

  attributeChangedCallback() {
    if (this.#chart) this.#draw();
  }

  #draw() {
    const drawing = (this.#drawing = JSON.parse(this.getAttribute("drawing")));
    const { places, series, bars, prefix, suffix } = drawing;
    const ticks = new Map(drawing.ticks);
    const text = { color: this.#colour("soft"), font: { family: getComputedStyle(this).fontFamily } };
    const margin = places.length === 1 ? 1 : bars ? (places[1] - places[0]) / 2 : 0;
    this.#canvas.ariaLabel = `${drawing.title}. The arrow keys read each point; a table follows.`;
    this.#chart?.destroy();
    this.#chart = new Chart(this.#canvas, {
      type: bars ? "bar" : "line",
      data: {
        datasets: series.map(({ values, colour, dashed }) => ({
          data: values.map((y, n) => ({ x: places[n], y })),
          borderColor: this.#colour(colour),
          backgroundColor: this.#colour(colour),
          borderWidth: bars ? 0 : dashed ? 1.5 : 2,
          borderDash: dashed ? [5, 4] : [],
          borderJoinStyle: "round",
          maxBarThickness: 48,
          spanGaps: true,
          clip: false,
          pointRadius: ({ dataIndex }) => dataIndex === this.#selected ? 4.5 : places.length <= 20 && !dashed ? 2.5 : 0,
        })),
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        events: [],
        layout: { padding: { top: 4, right: 6 } },
        plugins: { legend: { display: false }, tooltip: { enabled: false } },
        scales: {
          x: {
            type: "linear",
            stacked: bars,
            offset: false,
            min: places[0] - margin,
            max: places.at(-1) + margin,
            grid: { display: false },
            border: { color: this.#colour("rule") },
            afterBuildTicks: (scale) => { scale.ticks = [...ticks.keys()].map((value) => ({ value })); },
            ticks: { ...text, maxRotation: 0, autoSkipPadding: 16, callback: (place) => ticks.get(place) },
          },
          y: {
            stacked: bars,
            beginAtZero: series.every(({ values }) => values.every((y) => !y)),
            suggestedMin: drawing.low ?? undefined,
            suggestedMax: drawing.high ?? undefined,
            grid: { color: this.#colour("rule") },
            border: { display: false },
            ticks: {
              ...text,
              maxTicksLimit: 6,
              precision: series.every(({ values }) => values.every((y) => y % 1 === 0)) ? 0 : undefined,
              callback: (value) => prefix + value.toLocaleString("en", { maximumSignificantDigits: 6 }) + suffix,
            },
          },
        },
      },
      plugins: [{ id: "bands", beforeDatasetsDraw: (chart) => this.#shade(chart) }],
    });
    const kinds = new Map(drawing.bands.map(({ name, colour }) => [name, colour]));
    this.#legend.replaceChildren(...[...kinds].map(([name, colour]) => this.#entry("band", colour, `Shaded: ${name.toLowerCase()}`)));
    this.#select(this.#selected ?? drawing.selected);
  }

  // Draws the bands, and a rule at the point being read.
  #shade({ ctx, chartArea: { top, height }, scales: { x } }) {
    const fill = (start, end, colour, opacity, least) => {
      const [left, right] = [start, end].map((place) => x.getPixelForValue(Math.min(place, x.max)));
      Object.assign(ctx, { fillStyle: this.#colour(colour), globalAlpha: opacity });
      ctx.fillRect(left - least / 2, top, right - left + least, height);
    };
    ctx.save();
    for (const { start, end, colour } of this.#drawing.bands) fill(start, end, colour, 0.2, 2);
    const place = this.#drawing.places[this.#selected];
    if (place !== undefined) fill(place, place, "soft", 0.7, 1);
    ctx.restore();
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
    this.#chart.update();
  }

  #entry(kind, colour, name, ...value) {
    const key = this.#part("i", `key ${kind}`);
    key.style.color = `var(--${colour})`;
    return this.#part("span", "entry", key, this.#part("bdi", "name", name), ...value);
  }

  #colour(name) {
    return getComputedStyle(this).getPropertyValue(`--${name}`).trim();
  }

  #part(tag, part, ...children) {
    const element = document.createElement(tag);
    element.part = part;
    element.append(...children);
    return element;
  }
});
