// Lays out the answer of a single run, a matrix, a ranking or a study.

const { command, answer, details } = JSON.parse(document.getElementById("data").textContent);
const CLASSES_SHOWN = 24;
const DATASETS_SHOWN = 50;
const spaced = (key) => key.replaceAll("_", " ");
const percent = (part) => (part < 5e-5 ? "0" : (100 * part).toFixed(part < 0.001 ? 2 : 1));
const whole = (text) => html("bdi", {}, text);

function datasetTable(datasets, role) {
  const anyHas = (key) => datasets.some((dataset) => dataset[key] > 0);
  return section("Datasets", null, table(datasets, [
    role && { head: "", kind: "text", cell: (_, k) => role(k) },
    { head: "source", kind: "wrap", cell: (d) => whole(d.source) },
    { head: "rows used", cell: (d) => count(d.rows) },
    { head: "features", cell: (d) => count(d.width) },
    anyHas("classes") && { head: "classes", cell: (d) => count(d.classes) },
    anyHas("largest_class") &&
      { head: "rows in a class", cell: (d) => `${count(d.smallest_class)} to ${count(d.largest_class)}` },
    { head: "variance", cell: (d) => number(d.variance, 4) },
  ]));
}
const letter = (k) => "AB"[k];

function classMaps() {
  const [rows, columns] = details.sides.map((side) =>
    side.classes.map((text, index) => ({ name: text, index, pairs: new Map(), mass: 0, work: 0 })));
  for (const [a, b, mass, distance] of details.pairs) {
    rows[a].pairs.set(b, { mass, distance });
    rows[a].mass += mass;
    rows[a].work += mass * (distance ?? 0);
  }
  const crowded = Math.max(rows.length, columns.length) > CLASSES_SHOWN;
  const meanDistance = (row) => (row.mass > 0 ? row.work / row.mass : 0);
  if (crowded) rows.sort((x, y) => meanDistance(y) - meanDistance(x) || y.mass - x.mass);

  // Each row's heaviest partner, then each one's second, and so on.
  const partners = (shown) => {
    const lists = shown.map((row) => [...row.pairs].sort((x, y) => y[1].mass - x[1].mass));
    const inTurn = Array.from({ length: CLASSES_SHOWN }, (_, k) => lists.map((list) => list[k]?.[0]));
    const chosen = new Set(inTurn.flat().filter((b) => b != null));
    return [...chosen].slice(0, CLASSES_SHOWN).map((b) => columns[b]);
  };
  const draw = (shown) => {
    const across = crowded ? partners(shown) : columns;
    const field = (key) => (row, column) => row.pairs.get(column.index)?.[key];
    return html("div", { class: "abreast" },
      heatMap("Distance between the classes", shown, across, field("distance")),
      heatMap("Mass moved between them, in %", shown, across, field("mass"), { text: percent, from: 0 }));
  };
  return section("Classes", [
    "Rows are classes of A, and columns classes of B. ",
    crowded && "Those of A that move farthest come first, with the classes that take most of their mass. ",
    details.all_pairs ? "A grey pair exchanges no mass." : "A grey pair exchanges little mass or none.",
  ], searchable(rows, CLASSES_SHOWN, draw));
}

function rowsOfNote() {
  const list = (side, k) => html("div", {}, html("h3", {}, `In ${letter(k)}`), table(side.rows, [
    { head: "row", cell: (row) => String(row[0]) },
    side.classes.length > 0 && { head: "class", kind: "text", cell: (row) => name(side.classes[row[3]], 28) },
    { head: "potential", cell: (row) => number(row[1], 4) },
    { head: "cost share", cell: (row) => number(row[2], 3) },
  ]));
  return section("Rows that pull the datasets apart",
    "Giving a row of high potential less weight brings the datasets closer. Rows count from 0.",
    html("div", { class: "abreast" }, details.sides.map(list)));
}

function convergence() {
  const steps = details.history.map(([lower, upper], k) => ({ x: k + 1, lower, upper }))
    .filter((step) => step.lower != null && step.upper != null);
  if (steps.length === 0) return null;
  const stride = Math.ceil(steps.length / 10);
  const x = { label: "check", ticks: steps.map((step) => step.x).filter((_, k) => k % stride === 0) };
  const line = (label, value, from = steps) =>
    ({ label, points: from.map((step) => ({ x: step.x, y: value(step) })) });
  const open = steps.filter((step) => step.upper > step.lower);
  return section("Convergence", "The bounds on the cross term, each time that the solver had both.",
    html("div", { class: "abreast" },
      plot([line("upper bound", (s) => s.upper), line("lower bound", (s) => s.lower)], x, { label: "cost" }),
      open.length > 1 && plot([line("gap", (s) => s.upper - s.lower, open)], x, { label: "gap", log: true })));
}

function single() {
  const keys = ["score", "domain_difference", "task_difference", "distance", "cost",
                "standard_error", "feature_cost", "label_cost"];
  const entries = keys.filter((key) => key in answer).map((key) => [spaced(key), number(answer[key], 6)]);
  return {
    title: `${answer.measure} between two datasets`,
    head: [figures(entries), "lower_bound" in answer && html("p", {},
      `The cost lies between ${number(answer.lower_bound, 9)} and ${number(answer.upper_bound, 9)}.`)],
    body: [datasetTable(answer.datasets, letter),
           details && [details.pairs.length > 0 && classMaps(), rowsOfNote(), convergence()]],
  };
}

function matrix() {
  const items = answer.names.map((text, index) => ({ name: text, index }));
  const draw = (shown) => heatMap(null, shown, shown, (a, b) => answer.distances[a.index][b.index]);
  const text = answer.value === "score"
    ? "The score of transfer from each row's dataset to each column's. Higher is better."
    : "The distance between each two datasets.";
  return {
    title: `${answer.measure} between ${count(items.length)} datasets`,
    body: [section("Matrix", text, html("div", { class: "scroll" }, searchable(items, DATASETS_SHOWN, draw))),
           datasetTable(answer.datasets)],
  };
}

function fitOfScores() {
  const { coefficients: [domain, task, constant], ...fit } = answer.fit;
  const points = answer.ranking.filter((e) => "accuracy" in e).map((e) => ({ x: e.score, y: e.accuracy }));
  const diagonal = [least, most].map((end) => end(points.map((p) => p.x))).map((x) => ({ x, y: x }));
  return section("Fit", `score = ${number(domain)} × domain difference + ${number(task)} × task ` +
    `difference + ${number(constant)}, fitted to ${fit.sources} sources.`,
    figures([["R²", number(fit.r_squared, 3)], ["error, root mean square", number(fit.rms_error, 3)],
             ["error when held out", number(fit.held_out_rms_error, 3)]]),
    plot([{ label: "sources", points, joined: false }, { label: "a perfect fit", points: diagonal }],
      { label: "score" }, { label: "accuracy" }));
}

function ranking() {
  const { ranking: entries, value, common_size: common } = answer;
  const mark = marker(entries.flatMap((e) => [...e.interval, e.at_common_size ?? e[value]]));
  const text = [
    `Best first: ${value === "score" ? "higher" : "lower"} is better. Bars span the interval of each value. `,
    entries.some((e) => e.tied) && "Sources marked = are too close to another to separate. ",
    common && `Rings show the value with ${count(common)} rows of each source.`];
  return {
    title: `Sources ranked by ${answer.measure}`,
    head: html("p", {}, "Target: ", whole(answer.target)),
    body: [section("Ranking", text, table(entries, [
      { head: "", cell: (e, k) => `${e.tied ? "= " : ""}${k + 1}` },
      { head: "source", kind: "text", cell: (e) => name(e.source) },
      { head: value, cell: (e) => number(e[value]) },
      { head: "", cell: (e) => mark(e[value], e.interval, e.at_common_size) },
      { head: "interval", cell: (e) => e.interval.map((end) => number(end, 6)).join(" to ") },
      common && { head: `at ${count(common)} rows`, cell: (e) => number(e.at_common_size) },
      answer.fit && { head: "accuracy", cell: (e) => number(e.accuracy) },
    ])), answer.fit && fitOfScores(),
    datasetTable([answer.target_dataset, ...entries.map((e) => e.dataset)], (k) => String(k || "target"))],
  };
}

function permutationTest() {
  const { observed, permuted } = answer;
  const sorted = [...permuted].sort((x, y) => x - y);
  const stride = Math.ceil(sorted.length / 200);
  const points = sorted.map((x, k) => ({ x, y: (k + 1) / sorted.length }))
    .filter((_, k) => (sorted.length - 1 - k) % stride === 0);
  return section("Permutation test", `The rows of A and B were dealt anew ${count(permuted.length)} times. ` +
    "A small p-value says that they do not come from one distribution.",
    figures([["p-value", number(answer.p_value, 3)], [`${answer.value} on all rows`, number(observed)]]),
    plot([{ label: "dealt anew", points }, { label: "observed", points: [0, 1].map((y) => ({ x: observed, y })) }],
      { label: answer.value }, { label: "share at or below" }));
}

function study() {
  const { sizes } = answer;
  const curves = [["A against B", (size) => size], ["A against A", (size) => size.noise_floor_a],
                  ["B against B", (size) => size.noise_floor_b]];
  const series = curves.map(([label, spread]) => ({ label, points: sizes.filter(spread)
    .map((size) => ({ x: size.rows, y: spread(size).mean, error: spread(size).deviation })) }));
  const withSpread = (spread) => number(spread?.mean) +
    (spread?.deviation == null ? "" : ` ± ${number(spread.deviation, 2)}`);
  const ticks = sizes.length <= 8 ? sizes.map((size) => size.rows) : [sizes[0].rows, sizes.at(-1).rows];
  return {
    title: `${answer.measure} against the sample size`,
    body: [datasetTable(answer.datasets, letter),
      section("Size curve", `The mean and standard deviation of ${answer.options.repeats} draws. ` +
        "A dataset against a disjoint sample of itself shows what sampling alone gives.",
        plot(series, { label: "rows of each dataset", log: true, ticks }, { label: answer.value }),
        table(sizes, [
          { head: "rows", cell: (size) => count(size.rows) },
          ...curves.map(([head, spread]) => ({ head, cell: (size) => withSpread(spread(size)) })),
          answer.datasets[0].largest_class > 0 && { head: "classes lost, A and B",
            cell: (size) => `${number(size.classes_lost_a, 3)}, ${number(size.classes_lost_b, 3)}` }])),
      "p_value" in answer && permutationTest()],
  };
}

function provenance() {
  const { run, options } = answer;
  const seconds = Object.values(run.seconds).reduce((sum, phase) => sum + phase, 0);
  return section("How this was made",
    `otdist ${answer.version}, in ${number(seconds, 3)} s. Ranks: ${run.ranks}. Threads on each: ${run.threads}.`,
    command && html("code", {}, command),
    html("details", {}, html("summary", {}, "All options"),
      table(Object.entries(options).filter(([, value]) => value != null), [
        { head: "option", kind: "text", cell: ([key]) => spaced(key) },
        { head: "value", kind: "wrap", cell: ([, value]) => String(value) }])));
}

const { title, head, body } =
  (answer.ranking ? ranking : answer.distances ? matrix : answer.sizes ? study : single)();
const notes = [...(answer.converged ? [] : ["Not converged: the bounds are wider than the tolerance."]),
               ...answer.notes];
document.title = `otdist: ${title}`;
fill(document.querySelector("main"), {}, [
  html("h1", {}, title), head,
  notes.length > 0 && html("ul", { class: "notes" }, notes.map((note) => html("li", {}, note))),
  body, provenance()]);
