/** Puts a line chart in the place of each one's data in a report. */
import { find } from "./dom.js";
import { LineChart } from "./line_chart.js";

const chartTemplate = find(document, "#chart", HTMLTemplateElement);
document.querySelectorAll(".chart-data").forEach((data) => {
  const root = find(document.importNode(chartTemplate.content, true), ".chart", HTMLElement);
  data.replaceWith(root);
  const chart = new LineChart(root, JSON.parse(data.textContent || ""));
  window.addEventListener("resize", () => chart.draw());
  chart.draw();
});
