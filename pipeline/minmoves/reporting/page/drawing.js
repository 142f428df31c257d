// Where each cell lies, for the small pictures and for the board that is played.

const HEIGHT = Math.sqrt(3) / 2; // of a triangle with sides of 1

// Give the corners of a cell.
const OUTLINES = {
  square: (row, col) => [[col, row], [col + 1, row], [col + 1, row + 1], [col, row + 1]],
  hex: (row, col) =>
    [0, 1, 2, 3, 4, 5].map((corner) => [
      col + row / 2 + Math.sin((corner * Math.PI) / 3) / (2 * HEIGHT),
      row * HEIGHT + Math.cos((corner * Math.PI) / 3) / (2 * HEIGHT),
    ]),
  triangle(row, col) {
    const [tip, base] = (row + col) % 2 ? [row + 1, row] : [row, row + 1];
    const corners = [[col, base], [col + 1, tip], [col + 2, base]];
    return corners.map(([x, y]) => [0.75 * x, 1.5 * HEIGHT * y]);
  },
};

// Give each cell's corners and middle, and a box around them all. A long row of lamps is folded.
function layoutOf(game) {
  const cols = Math.min(game.cols, 64);
  const box = { left: Infinity, top: Infinity, right: 0, bottom: 0 };
  const places = Array.from({ length: game.rows * game.cols }, (_, cell) => {
    const corners = OUTLINES[game.tiling](Math.floor(cell / cols), cell % cols);
    for (const [x, y] of corners) {
      [box.left, box.right] = [Math.min(box.left, x), Math.max(box.right, x)];
      [box.top, box.bottom] = [Math.min(box.top, y), Math.max(box.bottom, y)];
    }
    const mean = (axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length;
    return { corners, x: mean(0), y: mean(1) };
  });
  return { places, cols, ...box, width: box.right - box.left, height: box.bottom - box.top };
}

function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 3 * red + 6 * green + blue > 1150 ? "#000" : "#fff";
}

function drawThumbnail(canvas, board) {
  const layout = layoutOf(data.games[board.game]);
  const look = data.looks[board.look];
  const context = canvas.getContext("2d");
  const scale = canvas.width / Math.max(layout.width, layout.height);
  // Colour alone is not enough for every reader, so cells that are large enough have symbols.
  const hasSymbols = scale >= 18;
  const size = hasSymbols ? 0.92 : 1.04;
  context.translate(canvas.width / 2, canvas.height / 2);
  context.scale(scale, scale);
  context.translate(-layout.left - layout.width / 2, -layout.top - layout.height / 2);
  Object.assign(context, { font: "0.55px system-ui", textAlign: "center", textBaseline: "middle" });
  cellsOf(board.cells).forEach((value, cell) => {
    if (value === HOLE) return;
    const { corners, x, y } = layout.places[cell];
    context.beginPath();
    for (const [cx, cy] of corners) context.lineTo(x + (cx - x) * size, y + (cy - y) * size);
    context.fillStyle = look.colours[value];
    context.fill();
    context.fillStyle = inkOn(look.colours[value]);
    if (hasSymbols) context.fillText(look.symbols[value], x, y);
  });
}

// The board that is played. The arrow keys move among its cells, and Enter or Space picks one.
class BoardView {
  constructor(game, look, cells, onPick) {
    const layout = layoutOf(game);
    const viewBox = [layout.left - 0.1, layout.top - 0.1, layout.width + 0.2, layout.height + 0.2];
    Object.assign(this, { look, layout, game });
    this.cursor = svgElement("polygon", { class: "cursor" });
    this.nodes = cells.map((value, cell) => (value === HOLE ? null : this.nodeFor(cell, onPick)));
    this.svg = svgElement("svg", { viewBox: viewBox.join(" "), role: "group" }, ...this.nodes);
    this.svg.append(this.cursor);
    this.svg.style.maxHeight = `min(52vh, ${4.5 * layout.height}rem)`;
    if (onPick) this.nodes.find(Boolean)?.setAttribute("tabindex", 0);
  }

  nodeFor(cell, onPick) {
    const { corners, x, y } = this.layout.places[cell];
    const node = svgElement(
      "g",
      { "data-cell": cell, role: onPick ? "button" : "img", ...(onPick && { tabindex: -1 }) },
      svgElement("polygon", { points: corners.join(" ") }),
      svgElement("circle", { cx: x, cy: y, r: 0.34 }),
      svgElement("text", { x, y }),
    );
    if (!onPick) return node;
    node.addEventListener("click", () => onPick(cell));
    node.addEventListener("focus", () => this.takeCursorTo(cell));
    node.addEventListener("keydown", (event) => {
      const { cols } = this.layout;
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -cols, ArrowDown: cols }[event.key];
      if (!step && event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      if (!step) return onPick(cell);
      let next = cell + step;
      while (this.nodes[next] === null) next += step;
      this.nodes[next]?.focus();
    });
    return node;
  }

  takeCursorTo(cell) {
    this.svg.querySelector('[tabindex="0"]').setAttribute("tabindex", -1);
    this.nodes[cell].setAttribute("tabindex", 0);
    this.cursor.setAttribute("points", this.layout.places[cell].corners.join(" "));
  }

  show(cells, marked) {
    this.nodes.forEach((node, cell) => {
      if (!node) return;
      const [polygon, circle, text] = node.children;
      const [value, { cols }] = [cells[cell], this.game];
      const ink = inkOn(this.look.colours[value]);
      const name = this.look.words[value] ?? this.look.symbols[value];
      polygon.setAttribute("fill", this.look.colours[value]);
      circle.setAttribute("stroke", marked.has(cell) ? ink : "none");
      text.setAttribute("fill", ink);
      text.textContent = this.look.symbols[value];
      node.setAttribute("data-value", value);
      node.setAttribute("aria-label", `${Math.floor(cell / cols)},${cell % cols}: ${name}`);
    });
  }
}
