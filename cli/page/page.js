// Draws the report from the JSON in #data. Names from the program go in only as text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const GENERATIONS = ["Generation 0", "Generation 1", "Generation 2"];

// ---- Words and figures ----

const count = (value) => value.toLocaleString("en");
const several = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const brief = (value) => count(Number(value.toPrecision(3)));
const percent = (part, whole) => `${brief(whole ? (100 * part) / whole : 0)}%`;
const sum = (values) => values.reduce((total, value) => total + value, 0);

function bytes(value) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const unit = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), units.length - 1);
  return `${brief(value / 1024 ** unit)} ${units[unit]}`;
}

function time(ms) {
  if (ms >= 1000) return `${brief(ms / 1000)} s`;
  return ms >= 0.1 || ms === 0 ? `${brief(ms)} ms` : `${brief(ms * 1000)} µs`;
}

// ---- Elements ----

const byId = (id) => document.getElementById(id);
const fill = (id, ...children) => byId(id).replaceChildren(...children);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Each column is [heading, class, function from an item to its cell's contents].
function table(id, columns, items) {
  const row = (tag, contents) =>
    element("tr", {}, ...columns.map((column) =>
      element(tag, { className: column[1] }, contents(column))));
  fill(id, row("th", ([heading]) => heading),
       ...items.map((item) => row("td", ([, , cell]) => cell(item))));
}

// Each part is [colour, share of the width, title].
function bar(parts) {
  return element("div", { className: "bar" }, ...parts.map(([name, share, title]) =>
    element("div", { title, style: `width: ${100 * share}%; background: var(--${name})` })));
}

function legend(id, entries) {
  fill(id, ...entries.map(([name, label]) =>
    element("span", {}, element("i", { style: `background: var(--${name})` }), label)));
}

function chart(id, type, chartData, scales, label) {
  Chart.getChart(id)?.destroy();
  for (const scale of Object.values(scales))
    scale.grid = { color: colour("rule"), borderColor: colour("rule"), ...scale.grid };
  new Chart(id, {
    type,
    data: chartData,
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", intersect: false },
      scales,
      plugins: {
        legend: { position: "bottom", align: "start", labels: { boxWidth: 11, boxHeight: 11 } },
        tooltip: { callbacks: { title: () => "", label } },
      },
    },
  });
}

const timeAxis = () => ({
  type: "linear", min: 0, max: data.duration, grid: { display: false },
  ticks: { callback: time, includeBounds: false, maxTicksLimit: 10 },
});

// Steps are powers of two, so that the labels are round.
const byteAxis = (most) => ({
  min: 0,
  ticks: { callback: bytes, stepSize: 2 ** Math.ceil(Math.log2(Math.max(most, 8) / 7)) },
});

// ---- Sections ----

function drawHeader() {
  const { pauses } = data;
  const budget = Math.max(0, ...data.timeline.map((pause) => pause.budget));
  const longest = pauses.longest[0]?.length ?? 0;
  const kept = pauses.over_budget
    ? ` The budget of ${time(budget)} was overrun in ${several(pauses.over_budget, "pause")}.`
    : ` Every pause kept to the budget of ${time(budget)}.`;
  document.title = `${data.program} · Winnow report`;
  fill("program", data.program ?? "");
  fill("lead", `In ${time(data.duration)} it allocated ${bytes(data.allocated_bytes)}, and `,
       pauses.count ? `spent ${percent(pauses.total, data.duration)} of that time in pauses.`
                    : "never had to pause.",
       budget ? kept : "");
  const tiles = [
    ["Collections", count(sum(data.collections)), `${count(data.collections[2])} of them full`],
    ["Median pause", time(pauses.median), `of ${several(pauses.count, "pause")}`],
    ["Longest pause", time(longest), `99% within ${time(pauses.p99)}`],
    ["Time paused", time(pauses.total), `of ${time(data.duration)}`],
    ["Peak heap", bytes(data.peak_heap_bytes), "with its free blocks"],
  ];
  fill("tiles", ...tiles.map(([name, value, note]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value, element("small", {}, note)))));
}

function drawPauses() {
  byId("pauses").hidden = !data.pauses.count;
  if (!data.pauses.count) return;
  const reasons = Object.entries(data.reasons).filter(([, times]) => times)
    .sort((a, b) => b[1] - a[1]).map(([reason, times]) => `${reason} (${count(times)})`);
  fill("pauses-note", `Collections started by: ${reasons.join(", ")}.`,
       data.timeline.length < data.pauses.count ? " Where pauses crowd, the longest are drawn." : "");

  const datasets = GENERATIONS.map((label, generation) => ({
    label,
    data: data.timeline.filter((pause) => pause.generation === generation)
      .map((pause) => ({ x: pause.at, y: pause.length, pause })),
    backgroundColor: colour(`gen${generation}`),
    borderWidth: 0,
    pointRadius: data.timeline.length > 300 ? 2.2 : 3.5,
  })).filter((dataset) => dataset.data.length);
  if (data.timeline.some((pause) => pause.budget)) {
    const inOrder = [...data.timeline].sort((a, b) => a.at - b.at);
    const steps = [{ ...inOrder[0], at: 0 }, ...inOrder, { ...inOrder.at(-1), at: data.duration }];
    datasets.unshift({
      type: "line", label: "Budget", stepped: true, pointRadius: 0, borderWidth: 1.5,
      borderColor: colour("alarm"), backgroundColor: colour("alarm"),
      data: steps.map((pause) => ({ x: pause.at, y: pause.budget || null })),
    });
  }
  chart("pause-chart", "scatter", { datasets },
        { x: timeAxis(), y: { min: 0, grace: "5%", ticks: { callback: time, maxTicksLimit: 7 } } },
        ({ dataset, raw }) => `${dataset.label}: ${time(raw.y)}${raw.pause ? `, ${raw.pause.reason}` : ""}`);

  const longest = data.pauses.longest[0].length;
  const split = (phases, whole) =>
    Object.entries({ ...phases, other: Math.max(whole - sum(Object.values(phases)), 0) });
  const phases = (pause) => bar(split(pause.phases, pause.length)
    .map(([phase, length]) => [phase, length / longest, `${phase}: ${time(length)}`]));
  table("longest", [
    ["Pause", "number", (pause) => time(pause.length)],
    ["At", "number", (pause) => time(pause.at)],
    ["Generation", "number", (pause) => count(pause.generation)],
    ["Reason", "", (pause) => pause.reason],
    ["Phases", "wide", phases],
  ], data.pauses.longest);
  legend("phase-legend", split(data.pauses.phases, data.pauses.total)
    .filter(([, length]) => length > data.pauses.total / 1000)
    .map(([phase, length]) => [phase, `${phase} ${percent(length, data.pauses.total)}`]));
  byId("phase-legend").append("of all pause time");
}

function drawSizes() {
  byId("size").hidden = !data.pauses.count;
  fill("size-note", "Objects start in generation 0 and move up as they survive. ",
       "If the floor of generation 2 keeps rising, something is holding on to them.");
  const series = (label, name, value, options) => ({
    label, borderColor: colour(name), backgroundColor: colour(name), pointRadius: 0,
    data: data.sizes.map((sizes) => ({ x: sizes.at, y: value(sizes), sizes })), ...options,
  });
  const datasets = [
    series("Heap", "faint", (sizes) => sizes.heap, { borderWidth: 1.25 }),
    ...[2, 1, 0].map((generation) =>
      series(GENERATIONS[generation], `gen${generation}`,
             (sizes) => sum(sizes.generations.slice(generation)),
             { generation, borderWidth: 0, fill: "origin" })),
  ];
  chart("size-chart", "line", { datasets }, { x: timeAxis(), y: byteAxis(data.peak_heap_bytes) },
        ({ dataset, raw }) => `${dataset.label}: ${bytes(raw.sizes.generations[dataset.generation] ?? raw.y)}`);
}

// Each cell fills from the bottom: pinned objects, other objects, then free slots.
function blockMap(map, aspect) {
  const cells = map.used.length;
  const columns = Math.max(Math.ceil(Math.sqrt(cells * aspect)), 8 * aspect);
  const size = Math.floor(2000 / columns), side = size - Math.max(2, Math.round(size / 9));
  const canvas = element("canvas", { width: columns * size, height: Math.ceil(cells / columns) * size });
  const context = canvas.getContext("2d");
  const layers = [["vacant", map.used.map(() => 100)], ["free", map.used], ["live", map.live], ["pinned", map.pinned]];
  for (const [name, shares] of layers) {
    context.fillStyle = colour(name);
    shares.forEach((share, cell) => {
      const height = share && Math.max((side * share) / 100, side / 8);
      context.fillRect((cell % columns) * size, Math.floor(cell / columns) * size + side - height, side, height);
    });
  }
  return canvas;
}

function slotStrip(slots) {
  const canvas = element("canvas", { width: Math.max(slots.length, 1), height: 1 });
  const context = canvas.getContext("2d");
  const colours = { ".": colour("free"), o: colour("live"), P: colour("pinned") };
  [...(slots || " ")].forEach((slot, index) => {
    context.fillStyle = colours[slot] ?? colour("vacant");
    context.fillRect(index, 0, 1, 1);
  });
  const runs = (pattern) => (slots.match(pattern) ?? []).length;
  canvas.title = slots ? `${several(runs(/[oP]+/g), "plug")}, ${several(runs(/\.+/g), "gap")}` : "vacant";
  return canvas;
}

function drawBlocks(maps) {
  const [first] = maps.map(([, map]) => map), compacted = maps.length > 1;
  const emptied = compacted && first.used_bytes[0] - maps[1][1].used_bytes[0];
  fill("blocks-note",
       compacted ? `The compaction that gained most emptied ${bytes(Math.max(emptied, 0))} of blocks. `
                 : "Nothing was compacted in this run. ",
       `Each square is ${bytes(first.cell_bytes[0])} of the heap, in order of address.`);
  fill("block-maps", ...maps.map(([name, map]) => element("figure", {},
    element("figcaption", {}, element("b", {}, name), element("span", {},
      ` ${bytes(map.live_bytes[0])} of objects in ${bytes(map.used_bytes[0])} of blocks`)),
    blockMap(map, compacted ? 2 : 5))));
  legend("block-legend", [["live", "live"], ["pinned", "pinned"], ["free", "free slots"], ["vacant", "vacant block"]]);

  byId("plugs").hidden = !first.rows;
  fill("plugs-note", "A few blocks, slot by slot. Adjacent survivors form a plug, and the space between is a gap.",
       compacted ? " Compaction moves plugs into gaps; pinned ones stay." : "");
  table("rows", [
    ["Type", "name", (row) => first.row_types[row]],
    ["Slot", "number", (row) => bytes(first.row_slot_bytes[row])],
    ...maps.map(([name, map]) => [name, "wide", (row) => slotStrip(map.rows[row])]),
  ], [...(first.rows ?? []).keys()]);
}

function drawHoles(maps) {
  const classes = Math.max(0, ...maps.map(([, map]) => map.holes.findLastIndex(Boolean) + 1));
  byId("holes").hidden = !classes;
  if (!classes) return;
  chart("hole-chart", "bar", {
    labels: Array.from({ length: classes }, (_, index) => `≥ ${bytes(16 << index)}`),
    datasets: maps.map(([label, map], index) => ({
      label, map, data: map.hole_bytes.slice(0, classes), borderRadius: 3,
      backgroundColor: colour(index ? "gen2" : "gen0"),
    })),
  }, { x: { grid: { display: false } }, y: byteAxis(Math.max(...maps.flatMap(([, map]) => map.hole_bytes))) },
  ({ dataset, dataIndex, raw }) => `${bytes(raw)} in ${several(dataset.map.holes[dataIndex], "hole")}`);
}

function drawTypes() {
  const map = data.maps.exit ?? data.maps.after;
  const types = data.types ?? (map?.types ?? []).map((type, index) =>
    ({ type, objects: map.type_objects[index], bytes: map.type_bytes[index] }));
  byId("types").hidden = !types.length;
  fill("types-note", data.types
    ? "From the snapshot. An object retains itself, and all that can be reached only through it."
    : "What the heap last held, with garbage not yet collected. A snapshot would show what each type retains.");
  const whole = (type) => type.retained_bytes ?? type.bytes;
  const most = Math.max(...types.map(whole));
  table("type-table", [
    ["Type", "name", (type) => element("span", { title: type.type }, type.type)],
    ["Objects", "number", (type) => count(type.objects)],
    ["Own size", "number", (type) => bytes(type.bytes)],
    ...(data.types ? [["Retained", "number", (type) => bytes(type.retained_bytes)]] : []),
    ["", "wide", (type) => bar([["live", type.bytes / most, "own"],
                                ["gen1", (whole(type) - type.bytes) / most, "retained"]])],
  ], types);
}

function draw() {
  Chart.defaults.color = colour("faint");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const { before, after, exit } = data.maps;
  const maps = after ? [["Before", before], ["After", after]] : exit ? [["At exit", exit]] : [];
  drawHeader();
  drawPauses();
  drawSizes();
  byId("blocks").hidden = !maps.length;
  if (maps.length) drawBlocks(maps);
  // A compaction under a pause budget has no time to count them.
  drawHoles(before?.holes.some(Boolean) ? maps : exit ? [["At exit", exit]] : []);
  drawTypes();
}

draw();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
