// The parts of a page. Users' text only ever becomes a text node or a title.
"use strict";

const SVG = "http://www.w3.org/2000/svg";
const COLOURS = ["var(--first)", "var(--second)", "var(--third)"];

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

function number(value, digits = 5) {
  if (value == null) return "–";
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size !== 0 && (size < 1e-3 || size >= 1e7) ? rounded.toExponential() : String(rounded);
}
const count = (value) => value.toLocaleString("en");

// Long names lose their middle, since they often differ only at one end.
function name(text, limit = 44) {
  const letters = [...text.replace(/\p{Cc}/gu, "\ufffd")];
  const half = Math.floor(limit / 2);
  const shown = letters.length <= limit
    ? letters : [...letters.slice(0, half - 1), "…", ...letters.slice(-half)];
  return html("span", { class: "name", title: text }, shown.join(""));
}

const section = (title, text, ...content) =>
  html("section", {}, html("h2", {}, title), text && html("p", {}, text), content);

const figures = (entries) => html("div", { class: "figures" },
  entries.map(([label, text]) => html("div", {}, label, html("b", {}, text))));

// Each column is { head, cell(row, index), kind }, or false to leave it out.
function table(rows, allColumns) {
  const columns = allColumns.filter(Boolean);
  const style = (column) => ({ class: column.kind ?? "number" });
  return html("div", { class: "scroll" }, html("table", { class: "list" },
    html("tr", {}, columns.map((column) => html("th", style(column), column.head))),
    rows.map((row, index) => html("tr", {},
      columns.map((column) => html("td", style(column), column.cell(row, index)))))));
}

const shade = (part) => `hsl(213 70% ${89 - 61 * part}%)`;

// `value(row, column)` is null where there is none. Rows and columns are { name }.
function heatMap(title, rows, columns, value, { text = (v) => number(v, 3), from } = {}) {
  const known = rows.flatMap((r) => columns.map((c) => value(r, c))).filter((v) => v != null);
  if (known.length === 0) return null;
  const [low, high] = [from ?? least(known), most(known)];
  const dense = Math.max(rows.length, columns.length) > 14;
  const upright = dense || columns.some((column) => column.name.length > 4);
  const cell = (row, column) => {
    const v = value(row, column);
    if (v == null) return html("td", {});
    const part = high > low ? (v - low) / (high - low) : 0;
    const style = `background:${shade(part)};color:${part > 0.56 ? "#fff" : "inherit"}`;
    return html("td", { style, title: `${row.name}\n${column.name}\n${number(v)}` }, !dense && text(v));
  };
  const ramp = `background:linear-gradient(to right,${[0, 0.5, 1].map(shade)})`;
  return html("div", {}, title && html("h3", {}, title),
    html("table", { class: `heat ${dense ? "dense" : ""} ${upright ? "upright" : ""}` },
      html("thead", {}, html("tr", {}, html("th", {}),
        columns.map((column) => html("th", {}, name(column.name, 24))))),
      html("tbody", {}, rows.map((row) => html("tr", {},
        html("th", {}, name(row.name, 24)), columns.map((column) => cell(row, column)))))),
    html("div", { class: "key" }, text(low), html("i", { style: ramp }), text(high)));
}

// Shows `draw(items)` for the first `limit` items whose names hold what is typed into a box.
function searchable(items, limit, draw) {
  if (items.length <= limit) return draw(items);
  const view = html("div", {});
  const box = html("input", { type: "search", placeholder: "Find by name", "aria-label": "Find by name" });
  const update = () => {
    const wanted = box.value.toLowerCase();
    const found = items.filter((item) => item.name.toLowerCase().includes(wanted));
    const shown = found.slice(0, limit);
    view.replaceChildren();
    fill(view, {}, [html("p", {}, `${shown.length} of ${count(found.length)} shown.`), draw(shown)]);
  };
  box.addEventListener("input", update);
  update();
  return [box, view];
}

function roundTicks(low, high) {
  const rough = (high - low) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough * 0.999);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}

// Maps `values` to the pixels `from` to `to`.
function axis(values, from, to, { log, ticks }) {
  const warp = log ? Math.log10 : (v) => v;
  const [min, max] = [warp(least(values)), warp(most(values))];
  const margin = 0.05 * (max - min) || 0.1 * Math.abs(max) || 1;
  const [low, high] = [min - margin, max + margin];
  return {
    at: (v) => from + (warp(v) - low) / (high - low) * (to - from),
    ticks: ticks ?? roundTicks(low, high).map((t) => (log ? 10 ** t : t)),
  };
}

// Each series is { label, points: [{ x, y, error }], joined }.
function plot(series, x, y) {
  const [width, height, left, bottom] = [540, 300, 76, 256];
  const points = series.flatMap((line) => line.points);
  const ends = (p) => [p.y - (p.error ?? 0), p.y + (p.error ?? 0)];
  const across = axis(points.map((p) => p.x), left, width - 14, x);
  const up = axis(points.flatMap(ends), bottom, 8, y);
  const draw = (line, k) => svg("g", { stroke: COLOURS[k], fill: COLOURS[k], "stroke-width": 1.5 },
    line.joined !== false && svg("polyline",
      { fill: "none", points: line.points.map((p) => `${across.at(p.x)},${up.at(p.y)}`).join(" ") }),
    line.points.map((p) => [
      svg("path", { d: `M${across.at(p.x)} ${up.at(ends(p)[0])}V${up.at(ends(p)[1])}` }),
      svg("circle", { cx: across.at(p.x), cy: up.at(p.y), r: 2.5 },
        svg("title", {}, `${number(p.x)}: ${number(p.y, 8)}`))]));
  const middle = { "text-anchor": "middle" };
  return html("div", {},
    svg("svg", { class: "plot", width, height, viewBox: `0 0 ${width} ${height}`, role: "img",
                 "aria-label": `${y.label} against ${x.label}` },
      up.ticks.map((t) => [
        svg("path", { class: "grid", d: `M${left} ${up.at(t)}H${width}` }),
        svg("text", { x: left - 6, y: up.at(t) + 4, "text-anchor": "end" }, number(t, y.log ? 2 : 7))]),
      across.ticks.map((t) => svg("text", { x: across.at(t), y: bottom + 16, ...middle }, number(t, 7))),
      svg("text", { x: (left + width) / 2, y: height - 6, ...middle }, x.label),
      svg("text", { transform: `translate(12 ${bottom / 2}) rotate(-90)`, ...middle }, y.label),
      series.map(draw)),
    series.length > 1 && html("div", { class: "legend" },
      series.map((line, k) => html("span", { style: `color:${COLOURS[k]}` }, `● ${line.label}`))));
}

// A value with its interval, and perhaps a second value as a ring, on a scale that holds `all`.
function marker(all) {
  const { at } = axis(all, 0, 240, {});
  return (value, [low, high], second) => svg("svg", { width: 240, height: 16 },
    svg("path", { class: "grid", d: "M0 8H240" }),
    svg("path", { d: `M${at(low)} 3v10m0-5H${at(high)}m0-5v10`, stroke: COLOURS[0], fill: "none" }),
    second != null && svg("circle", { cx: at(second), cy: 8, r: 5, fill: "none", stroke: COLOURS[1] }),
    svg("circle", { cx: at(value), cy: 8, r: 3.5, fill: COLOURS[0] }));
}
