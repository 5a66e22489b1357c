// <plotly-chart> draws the figure in its JSON script, in the colours of the page.
// It fires "chart:selected" with the customdata of lassoed points.

const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
};

const AXIS = {
  automargin: true,
  gridcolor: "var(--line)",
  linecolor: "var(--line)",
  zeroline: false,
  ticklabelstandoff: 5,
  title: { standoff: 10 },
};

const THEME = {
  font: { family: "system-ui, sans-serif", size: 12, color: "var(--ink-soft)" },
  paper_bgcolor: "rgba(0, 0, 0, 0)",
  plot_bgcolor: "rgba(0, 0, 0, 0)",
  margin: { t: 12, r: 12, b: 12, l: 12 },
  hovermode: "closest",
  hoverlabel: {
    align: "left",
    bgcolor: "var(--surface)",
    bordercolor: "var(--line)",
    font: { color: "var(--ink)" },
  },
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  modebar: { bgcolor: "var(--surface)", color: "var(--ink-soft)", activecolor: "var(--accent)" },
  xaxis: AXIS,
  yaxis: AXIS,
};

let library;

function loadPlotly(src) {
  library ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return library;
}

function linkOf(event) {
  const link = event.points[0]?.customdata;
  return typeof link === "string" && link.startsWith("/") ? link : null;
}

class PlotlyChart extends HTMLElement {
  #plot = document.createElement("div");
  #width;
  #resizes = new ResizeObserver(() => this.clientWidth !== this.#width && this.draw());

  async connectedCallback() {
    await loadPlotly(this.getAttribute("library"));
    if (!this.isConnected) return;
    this.querySelector("div")?.remove();
    this.append(this.#plot);
    await this.draw();
    this.#listen();
    this.#resizes.observe(this);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    window.Plotly?.purge(this.#plot);
  }

  draw() {
    const { data, layout } = this.#inColour(this.querySelector("script").textContent);
    // Only a chart that asks for a drag mode can be zoomed, and only that one needs the tool bar.
    const tools = ["zoom2d", "pan2d", "resetScale2d"];
    if (layout.dragmode === "lasso") tools.unshift("lasso2d");
    this.#width = this.clientWidth;
    return Plotly.react(
      this.#plot,
      data,
      {
        dragmode: false,
        uirevision: true,
        template: { layout: this.#inColour(JSON.stringify(THEME)) },
        width: this.#width,
        height: this.clientHeight,
        ...layout,
      },
      { ...CONFIG, displayModeBar: Boolean(layout.dragmode), modeBarButtons: [tools] },
    );
  }

  // The browser resolves each token, since plotly reads neither var() nor light-dark().
  #inColour(json) {
    return JSON.parse(json, (key, value) => {
      if (typeof value !== "string" || !value.startsWith("var(--") || key === "name") return value;
      this.style.color = value;
      return getComputedStyle(this).color;
    });
  }

  #listen() {
    const point = (cursor) => this.#plot.querySelector(".nsewdrag")?.style.setProperty("cursor", cursor);
    const announce = (event) => {
      const detail = event?.points.map((selected) => selected.customdata) ?? [];
      this.dispatchEvent(new CustomEvent("chart:selected", { bubbles: true, detail }));
    };
    this.#plot.on("plotly_hover", (event) => point(linkOf(event) ? "pointer" : ""));
    this.#plot.on("plotly_unhover", () => point(""));
    this.#plot.on("plotly_selected", announce);
    this.#plot.on("plotly_deselect", announce);
    this.#plot.on("plotly_click", (event) => {
      const link = linkOf(event);
      if (link && (event.event.ctrlKey || event.event.metaKey)) window.open(link);
      else if (link) location.assign(link);
    });
  }
}

customElements.define("plotly-chart", PlotlyChart);

function redrawAll() {
  if (window.Plotly) document.querySelectorAll("plotly-chart").forEach((chart) => chart.draw());
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawAll);
matchMedia("print").addEventListener("change", redrawAll);
