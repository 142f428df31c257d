// The boards as small pictures, which can be filtered, searched and sorted.

const THUMBNAIL_PIXELS = 240;
const puzzleOf = (board) => data.games[board.game]?.name ?? "not a board";
const FILTERS = { puzzle: puzzleOf, status: (board) => board.status, length: (board) => board.length };
const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const ORDERS = {
  Row: (a, b) => a.row - b.row,
  Id: (a, b) => inNaturalOrder(nameOf(a), nameOf(b)),
  "Fewest moves": (a, b) => (a.length ?? 1e9) - (b.length ?? 1e9),
  "Most moves": (a, b) => (b.length ?? -1) - (a.length ?? -1),
  ...(data.run.slowest.length && { Slowest: (a, b) => b.solve_ns - a.solve_ns }),
};

// A picture is drawn only when it comes near the screen.
const boardOfCanvas = new Map();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      drawThumbnail(target, boardOfCanvas.get(target));
    }
  },
  { rootMargin: "600px" },
);

function pictureOf(board) {
  if (board.cells === undefined) return element("code", {}, board.text);
  const canvas = element("canvas", { width: THUMBNAIL_PIXELS, height: THUMBNAIL_PIXELS });
  boardOfCanvas.set(canvas, board);
  watcher.observe(canvas);
  return canvas;
}

function outcomeOf(board) {
  if (board.isFaulty) return "does not hold up";
  if (board.length === null) return board.status;
  return `${board.status === "optimal" ? "" : "at most "}${counted(board.length, "move")}`;
}

function cardOf(board) {
  const isSound = isProven(board.status) && !board.isFaulty;
  const content = [
    pictureOf(board),
    element("strong", {}, nameOf(board)),
    element("span", { class: "faint" }, puzzleOf(board)),
    element("span", isSound ? {} : { class: "warning" }, outcomeOf(board)),
  ];
  return element("li", {}, button(content, () => openBoard(board), { "data-row": board.row }));
}

const cards = new Map(data.boards.map((board) => [board, cardOf(board)]));

function showBoards() {
  const search = byId("search").value.trim().toLowerCase();
  const fits = (board) =>
    nameOf(board).toLowerCase().includes(search) &&
    Object.entries(FILTERS).every(([id, of]) => ["", String(of(board))].includes(byId(id).value));
  const shown = data.boards.filter(fits).sort(ORDERS[byId("order").value]);
  const isSample = data.boards.length < data.run.boards;
  const sample = isSample ? `, chosen from the file's ${grouped(data.run.boards)}` : "";
  byId("boards").replaceChildren(...shown.map((board) => cards.get(board)));
  byId("shown").textContent = `${grouped(shown.length)} of ${counted(data.boards.length, "board")}${sample}`;
}

for (const [id, of] of Object.entries(FILTERS)) {
  const values = [...new Set(data.boards.map(of))].filter((value) => value !== null);
  byId(id).append(...values.sort(inNaturalOrder).map((value) => new Option(value, value)));
}
byId("order").append(...Object.keys(ORDERS).map((name) => new Option(name)));
byId("filters").addEventListener("input", showBoards);
byId("boards-section").hidden = !data.boards.length;
showBoards();
