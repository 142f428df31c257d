// One board, open: it can be played, or its solution stepped through.

const HELP = {
  colour: "Pick a colour, or a cell that has it, to recolour the area of the ringed cell.",
  area: "Pick a colour, and then the area that takes it.",
  cell: "Pick a cell to press it.",
  button: "Pick a button. It adds 1 to each of its cells.",
};
const KEYS = "On the board, the arrow keys move and Enter picks.";

class Player {
  constructor(board, game, solution, marked) {
    Object.assign(this, { board, game, solution, marked, look: data.looks[board.look] });
    this.positions = [cellsOf(board.cells)];
    this.moves = [];
    this.isRevealed = false;
    const onPick = game.move === "button" ? null : (cell) => this.pick(cell);
    this.view = new BoardView(game, this.look, this.positions[0], onPick);
    byId("board").replaceChildren(this.view.svg);
    byId("choices").replaceChildren(...(game.isFlood ? this.colourButtons() : this.pressButtons()));
    byId("help").textContent = `${HELP[game.move]} ${this.goalText()} ${onPick ? KEYS : ""}`;
    byId("undo").onclick = () => this.goBackTo(this.moves.length - 1);
    byId("restart").onclick = () => this.goBackTo(0);
    byId("reveal").onclick = () => this.reveal();
    byId("next").onclick = () => this.step();
    this.show();
  }

  nameOfValue(value) {
    return this.look.words[value] ?? this.look.symbols[value];
  }

  goalText() {
    const { game } = this;
    const goals = game.isFlood ? [[game.goal]] : game.won.map(cellsOf);
    const values = [...new Set(goals[0])].filter((value) => value !== HOLE);
    if (values.length > 1) {
      const symbols = goals[0].map((value) => this.look.symbols[value] ?? "·");
      const rows = symbols.map((symbol, cell) => (cell && cell % game.cols === 0 ? "/" : "") + symbol);
      return `End on ${rows.join("")}.`;
    }
    const isAny = goals.length > 1 || values[0] === null || !values.length;
    return isAny ? "Make all cells alike." : `Make every cell ${this.nameOfValue(values[0])}.`;
  }

  colourButtons() {
    const played = (this.solution ?? []).map((move) => this.game.partsOf(move)[1]);
    const colours = [...new Set([...this.positions[0], ...played, this.game.goal ?? HOLE])];
    const offered = colours.filter((value) => value !== HOLE).sort((a, b) => a - b);
    this.colour = offered[0];
    return offered.map((colour) => {
      const made = button(this.nameOfValue(colour), () => this.choose(colour), { "data-colour": colour });
      made.style.background = this.look.colours[colour];
      made.style.color = inkOn(this.look.colours[colour]);
      return made;
    });
  }

  pressButtons() {
    if (this.game.move !== "button") return [];
    return this.game.links.map((cells, move) =>
      button(`${move}`, () => this.play(move), { "data-button": move, title: `Cells ${cells.join(", ")}` }),
    );
  }

  choose(colour) {
    this.colour = colour;
    if (this.game.move === "colour") this.play(colour);
    else this.show();
  }

  pick(cell) {
    const colourThere = this.positions.at(-1)[cell];
    this.play({ colour: colourThere, area: cell * this.game.values + this.colour, cell }[this.game.move]);
  }

  // A flood that changes nothing is a slip, and is not counted unless the solution has it.
  play(move, isForced = false) {
    const [cell, colour] = this.game.partsOf(move);
    if (!isForced && colour !== null && this.positions.at(-1)[cell] === colour) return;
    this.positions.push(this.game.after(this.positions.at(-1), move));
    this.moves.push(move);
    this.show();
  }

  goBackTo(count) {
    this.moves.length = Math.max(count, 0);
    this.positions.length = this.moves.length + 1;
    this.show();
  }

  reveal() {
    this.isRevealed = !this.isRevealed;
    this.goBackTo(this.isRevealed ? 0 : this.moves.length);
  }

  // This is the number of moves made so far that are the solution's own.
  get followed() {
    const stray = this.moves.findIndex((move, place) => move !== this.solution?.[place]);
    return stray < 0 ? this.moves.length : stray;
  }

  step() {
    this.goBackTo(this.followed);
    if (this.moves.length < this.solution.length) this.play(this.solution[this.moves.length], true);
  }

  describe(move) {
    const [cell, colour] = this.game.partsOf(move);
    const place = `${Math.floor(cell / this.game.cols)},${cell % this.game.cols}`;
    if (colour === null) return cell === null ? `Button ${move}` : `Press ${place}`;
    return `Play ${this.nameOfValue(colour)}${this.game.move === "area" ? ` at ${place}` : ""}`;
  }

  progressText(isWon) {
    const [made, best] = [this.moves.length, this.solution?.length];
    const bestText = this.board.status === "optimal" ? "the fewest" : "the best known";
    const against = best === undefined ? "" : `; ${bestText} is ${grouped(best)}`;
    if (!isWon) return `${counted(made, "move")} made${against}.`;
    return `Won in ${counted(made, "move")}${made === best ? `, ${bestText}` : against}.`;
  }

  show() {
    const { game, board, solution, isRevealed, followed } = this;
    const cells = this.positions.at(-1);
    const lastCell = this.moves.length ? game.partsOf(this.moves.at(-1))[0] : game.start;
    const isWon = game.isWon(cells);
    this.view.show(cells, new Set(isRevealed && !solution ? this.marked : [lastCell]));
    byId("progress").textContent = this.progressText(isWon);
    byId("progress").classList.toggle("won", isWon);
    // A button that is really disabled would lose the keyboard's focus.
    for (const id of ["undo", "restart"]) byId(id).ariaDisabled = !this.moves.length;
    byId("next").ariaDisabled = followed === solution?.length;
    byId("next").hidden = !(isRevealed && solution);
    byId("reveal").hidden = !solution && !board.reason;
    byId("reveal").textContent = `${isRevealed ? "Hide" : "Show"} the ${solution ? "solution" : "reason"}`;
    byId("verdict").textContent = board.verdict + (isRevealed && !solution ? `. ${board.reason}` : "");
    const steps = (isRevealed && solution ? solution : []).map((move, place) =>
      element("li", place === followed ? { "aria-current": "step" } : {}, this.describe(move)),
    );
    byId("solution").replaceChildren(...steps);
    byId("solution").scrollTop = (steps[followed]?.offsetTop ?? 0) - (steps[0]?.offsetTop ?? 0);
    for (const choice of game.move === "area" ? byId("choices").children : []) {
      choice.ariaPressed = Number(choice.dataset.colour) === this.colour;
    }
  }
}

async function openBoard(board) {
  const game = data.games[board.game];
  byId("title").textContent = nameOf(board);
  byId("game").textContent = game ? `${game.name} ${game.rows}×${game.cols}` : "";
  for (const id of ["choices", "progress", "controls", "solution", "help"]) byId(id).hidden = !game;
  if (game) {
    const lists = [board.moves, board.marked].map((text) => text && unpacked(text));
    new Player(board, ...(await Promise.all([Game.of(board), ...lists])));
  } else {
    byId("verdict").textContent = board.verdict;
    byId("board").replaceChildren(element("code", {}, board.text));
  }
  byId("player").showModal();
}

byId("close").addEventListener("click", () => byId("player").close());
