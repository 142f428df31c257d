// The top of the page: the figures of the whole file. What the file does not have is left out.

const [FEWEST_BARS, MOST_BARS] = [7, 40];
const isProven = (status) => status === "optimal" || status === "unsolvable";
const present = (counts) => Object.entries(counts).filter(([, count]) => count);

// Each bar is a label and a count.
function histogram(caption, bars, ends, kind) {
  const most = Math.max(...bars.map(([, count]) => count));
  const said = bars.map(([label, count]) => `${label}: ${counted(count, "board")}`);
  const columns = bars.map(([, count], at) => {
    const column = element("span", { title: said[at] });
    column.style.height = count ? `max(2px, ${(100 * count) / most}%)` : 0;
    return column;
  });
  return element(
    "figure",
    { class: kind },
    element("div", { class: "bars", role: "img", "aria-label": said.join("; ") }, ...columns),
    element("div", { class: "axis" }, ...ends.map((end) => element("span", {}, end))),
    element("figcaption", {}, caption),
  );
}

// A lone bar should not fill its chart.
function widened(least, most) {
  const from = Math.max(0, least - Math.floor(Math.max(0, FEWEST_BARS - 1 - (most - least)) / 2));
  return [from, Math.max(most, from + FEWEST_BARS - 1)];
}

function lengthsChart(counts) {
  const lengths = Object.keys(counts).map(Number);
  if (!lengths.length) return null;
  const [least, most] = widened(Math.min(...lengths), Math.max(...lengths));
  const step = Math.floor((most - least) / MOST_BARS) + 1;
  const bars = [];
  for (let low = least; low <= most; low += step) {
    const within = lengths.filter((length) => length >= low && length < low + step);
    const label = step > 1 ? `${low} to ${low + step - 1} moves` : counted(low, "move");
    bars.push([label, within.reduce((sum, length) => sum + counts[length], 0)]);
  }
  return histogram("Fewest moves", bars, [least, most], "lengths");
}

function timesChart(bins) {
  if (!bins.length) return null;
  const [least, most] = widened(Math.log2(bins[0].from_ns), Math.log2(bins.at(-1).from_ns));
  const bars = [];
  for (let from = 2 ** least; from <= 2 ** most; from *= 2) {
    const count = bins.find((bin) => bin.from_ns === from)?.boards ?? 0;
    bars.push([`${duration(from)} to ${duration(2 * from)}`, count]);
  }
  return histogram("Time, log scale", bars, [2 ** least, 2 ** (most + 1)].map(duration), "times");
}

function kindCard(kind) {
  const title = kind.puzzle ? `${kind.puzzle} ${kind.rows}×${kind.cols}` : "Not boards";
  const counts = present(kind.counts).map(([status, count]) => `${grouped(count)} ${status}`);
  const median = kind.solve_ns.max ? `; median time ${duration(kind.solve_ns.median)}` : "";
  return element(
    "article",
    { class: "card" },
    element("h3", {}, title),
    element("p", { class: "faint" }, counts.join(", ") + median),
    element("div", { class: "charts" }, lengthsChart(kind.optimal_lengths), timesChart(kind.solve_ns_histogram)),
  );
}

function table(headings, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, line("th", headings), ...rows.map((cells) => line("td", cells)));
}

function slowestRow(row) {
  const board = data.boards.find((each) => each.row === row.row);
  const name = board ? button(nameOf(row), () => openBoard(board), { class: "link" }) : nameOf(row);
  return [name, row.status, row.length ?? "", duration(row.solve_ns)];
}

function workerRow(worker) {
  const bar = element("div", { class: "load" });
  bar.style.width = `${(100 * worker.solve_ns) / data.run.workers[0].solve_ns}%`;
  return [worker.worker, grouped(worker.boards), duration(worker.solve_ns), bar];
}

function fillSection(id, isWanted, content, leftOut = 0) {
  byId(`${id}-section`).hidden = !isWanted;
  byId(id).append(...content);
  if (leftOut) byId(id).after(element("p", { class: "faint" }, `${grouped(leftOut)} more are not drawn.`));
}

function showRun(run) {
  document.title = `${data.name} · minmoves`;
  byId("name").textContent = data.name;
  byId("total").textContent = counted(run.boards, "row");
  for (const [status, count] of present(run.counts)) {
    const figure = element("strong", {}, grouped(count));
    byId("statuses").append(element("li", isProven(status) ? {} : { class: "warning" }, figure, status));
  }
  const slowest = table(["Board", "Status", "Moves", "Time"], run.slowest.map(slowestRow));
  const workers = table(["Worker", "Boards", "Solver time", "Share"], run.workers.map(workerRow));
  fillSection("kinds", run.kinds.length, run.kinds.map(kindCard), run.kindsLeftOut);
  fillSection("slowest", run.slowest.length, [slowest]);
  fillSection("workers", run.workers.length, [workers], run.workersLeftOut);
}

showRun(data.run);
