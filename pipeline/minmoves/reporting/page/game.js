// Playing a game from its data. A press adds 1 to its cells, and a flood recolours what touches.

const HOLE = 64;
const cellsOf = (text) => Array.from(text, (character) => character.charCodeAt(0) - 48);

class Game {
  static async of(board) {
    const rules = data.games[board.game];
    const [counts, linked] = await Promise.all([rules.counts, rules.linked].map(unpacked));
    let end = 0;
    return new Game(rules, counts.map((count) => linked.slice(end, (end += count))), board.start);
  }

  // For each cell or button, `links` has the cells that touch it, or that it changes.
  constructor(rules, links, start) {
    Object.assign(this, rules, { links, start });
    this.isFlood = !rules.won;
  }

  // Say where a move is made, and with which colour. Either may be null.
  partsOf(move) {
    if (this.move === "area") return [Math.floor(move / this.values), move % this.values];
    if (this.move === "colour") return [this.start, move];
    return [this.move === "cell" ? move : null, null];
  }

  after(before, move) {
    const cells = [...before];
    if (!this.isFlood) {
      for (const cell of this.links[move]) cells[cell] = (cells[cell] + 1) % this.values;
      return cells;
    }
    const [first, colour] = this.partsOf(move);
    const area = new Set([first]);
    for (const cell of area) {
      cells[cell] = colour;
      for (const other of this.links[cell]) if (before[other] === before[first]) area.add(other);
    }
    return cells;
  }

  isWon(cells) {
    if (!this.isFlood) {
      return this.won.some((goal) => cellsOf(goal).every((value, cell) => value === cells[cell]));
    }
    const colours = cells.filter((value) => value !== HOLE);
    return colours.every((value) => value === (this.goal ?? colours[0]));
  }
}
