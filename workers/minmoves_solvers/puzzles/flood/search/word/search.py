"""Keeping the games in flight, and expanding four of them at a time."""

from minmoves_solvers.core.batch import Boards, Results
from minmoves_solvers.core.meter import Meter, is_slice_over, spread_time_by_nodes
from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.bits import (
    larger,
    low_bits,
    lowest_bit,
    now_ns,
    popcount,
    smaller,
)
from minmoves_solvers.native.jit import entry, inline, kernel
from minmoves_solvers.native.lanes import (
    WORDS,
    Lanes,
    any_set,
    of_words,
    repeat,
    where_zero,
    word_at,
    zero_words,
)
from minmoves_solvers.native.span import (
    as_words,
    local_vectors,
    skip,
)
from minmoves_solvers.puzzles.flood.search.word.bitboards import (
    CHILDREN,
    COLOURS,
    Grid,
    Joins,
    grow,
    play_free_moves,
)
from minmoves_solvers.puzzles.flood.search.word.games import (
    ACROSS,
    BIN,
    CELLS,
    COLOUR,
    CURRENT,
    DOWN,
    EFFORT,
    FILLED,
    GAME_VECTORS,
    HALOS,
    IN_FLIGHT,
    INDEX,
    LEVEL,
    MAX_CELLS,
    MOST_LEVELS,
    MOST_NODES,
    NODE_WORDS,
    SCORES,
    SEEN,
    SEEN_COUNTS,
    STATE,
    USED,
    Flight,
    begin,
    enqueue,
    game_of,
    write_moves,
)

_BOARDS_BETWEEN_LOOKS = 64  # So many are begun between two looks at the clock.


@entry
def solve_in_words(boards: Boards, flight: Flight, meter: Meter, results: Results) -> None:
    """Solve the easy boards, and leave the others pending."""
    cells, first_column = boards.rows * boards.cols, 0
    for row in range(boards.rows):
        first_column |= 1 << (row * boards.cols)
    stride = boards.cols if boards.rows > 1 else 0  # A shift by 64 would be undefined.
    grid = Grid(repeat(stride), repeat(first_column), repeat(low_bits(cells)))
    most_effort, began_at = smaller(meter.node_limit, 4 * MOST_NODES), now_ns()
    idle, begun, stop = low_bits(IN_FLIGHT), 0, boards.total
    while True:
        while idle and begun < stop:
            if begun % _BOARDS_BETWEEN_LOOKS == 0 and is_slice_over(meter, began_at, begun):
                stop = begun
                break
            game = lowest_bit(idle)
            idle ^= begin(boards, begun, grid, flight, game, results) << game
            begun += 1
        fullest = 0
        for left in range(MOST_LEVELS):
            fullest = larger(fullest, flight.queued[left] * MOST_LEVELS + left)
        left = fullest & (MOST_LEVELS - 1)
        lanes = smaller(flight.queued[left], WORDS)
        if lanes == 0:
            break
        flight.queued[left] -= lanes
        waiting = skip(flight.queues, left * IN_FLIGHT + flight.queued[left])
        # Spare lanes repeat the last game.
        games = of_words(
            waiting[0],
            waiting[smaller(1, lanes - 1)],
            waiting[smaller(2, lanes - 1)],
            waiting[lanes - 1],
        )
        _expand(flight, grid, games, lanes, left)
        for lane in range(lanes):
            game = word_at(games, lane)
            idle |= (not _choose_node(flight, game, most_effort, results)) << game
    spread_time_by_nodes(meter, results, begun, began_at)


@inline
def _field(flight: Flight, games: Lanes, word: int) -> Lanes:
    """Gather one word of four games' records."""
    records, size = skip(as_words(flight.games), word), WORDS * GAME_VECTORS
    return of_words(
        records[word_at(games, 0) * size],
        records[word_at(games, 1) * size],
        records[word_at(games, 2) * size],
        records[word_at(games, 3) * size],
    )


@kernel
def _expand(flight: Flight, grid: Grid, games: Lanes, lanes: int, left: Depth) -> None:
    """File the children of each game's current node under this level or the next."""
    cells, halos, unfinished = (
        local_vectors(COLOURS),
        local_vectors(COLOURS),
        local_vectors(COLOURS),
    )
    for colour in range(COLOURS):
        cells[colour] = _field(flight, games, CELLS + colour)
        halos[colour] = _field(flight, games, HALOS + colour)
    joins = Joins(_field(flight, games, ACROSS), _field(flight, games, DOWN))
    parent = local_vectors(1)
    parent[0] = _field(flight, games, STATE)
    play_free_moves(parent, 1, cells, halos, grid)

    # Step 1. Play all colours but one that exposes nothing: a finished one, or the last played.
    skipped = _field(flight, games, COLOUR)
    for colour in range(COLOURS):
        is_finished = where_zero(cells[colour] & ~parent[0])
        unfinished[colour] = cells[colour] | is_finished
        skipped = is_finished & repeat(colour) | ~is_finished & skipped
    games_ahead, colours = local_vectors(CHILDREN), local_vectors(CHILDREN)
    is_past = repeat(0)
    for child in range(CHILDREN):
        is_past |= where_zero(skipped ^ repeat(child))
        games_ahead[child] = parent[0] & (is_past & cells[child + 1] | ~is_past & cells[child])
        colours[child] = is_past & repeat(child + 1) | ~is_past & repeat(child)
    grow(games_ahead, CHILDREN, grid, joins)

    # Step 2. A child that a living sibling contains is dead.
    children, halfway, is_dead = (
        local_vectors(CHILDREN),
        local_vectors(CHILDREN),
        local_vectors(CHILDREN),
    )
    for child in range(CHILDREN):
        games_ahead[child] = children[child] = halfway[child] = games_ahead[child] | parent[0]
    for child in range(CHILDREN):
        for sibling in range(CHILDREN):
            if sibling != child:
                is_dead[child] |= (
                    where_zero(children[child] & ~children[sibling]) & ~is_dead[sibling]
                )

    # Step 3. Play the relaxed game for the moves that are left.
    for step in range(left + 1):
        united, is_ready = repeat(0), repeat(0)
        for child in range(CHILDREN):
            united |= games_ahead[child]
        for colour in range(COLOURS):
            is_ready |= where_zero(unfinished[colour] & ~united)
        if any_set(is_ready):
            play_free_moves(games_ahead, CHILDREN, cells, halos, grid)
        if step < left:
            grow(games_ahead, CHILDREN, grid, joins)
        if step == (left >> 1) - 1:
            for child in range(CHILDREN):
                halfway[child] = games_ahead[child]

    # Step 4. File them by their hidden cells, now and halfway. The dead are soon overwritten.
    level, lists = _field(flight, games, LEVEL), local_vectors(CHILDREN)
    for child in range(CHILDREN):
        is_in_time = where_zero(games_ahead[child] ^ grid.everything)
        lists[child] = is_dead[child] & repeat(BIN) | ~is_dead[child] & (
            level ^ ~is_in_time
        ) & repeat(1)
    for lane in range(lanes):
        game = word_at(games, lane)
        record, nodes = as_words(game_of(flight, game)), skip(flight.nodes, game * NODE_WORDS)
        heads, used = skip(flight.heads, game * 3 * SCORES), record[USED]
        links = record[CURRENT] << 16 | (record[LEVEL] - left) << 32
        for child in range(CHILDREN):
            at = child * WORDS + lane
            state, own_list = as_words(children)[at], as_words(lists)[at]
            score = (2 * MAX_CELLS - popcount(state) - popcount(as_words(halfway)[at])) >> 1
            head = own_list * SCORES + score
            nodes[2 * used] = state
            nodes[2 * used + 1] = links | as_words(colours)[at] << 48 | heads[head]
            heads[head] = used
            record[FILLED + own_list] |= 1 << score
            used += own_list != BIN
        record[USED] = used
        record[EFFORT] += CHILDREN


@inline
def _choose_node(flight: Flight, game: int, most_effort: int, results: Results) -> bool:
    """Queue a game's best open node. Return False if the game is won or given up instead."""
    own, nodes = game_of(flight, game), skip(flight.nodes, game * NODE_WORDS)
    record, heads = as_words(own), skip(flight.heads, game * 3 * SCORES)
    while True:
        record[LEVEL] = level = record[LEVEL] + (record[FILLED + (record[LEVEL] & 1)] == 0)
        if level >= MOST_LEVELS or record[USED] > MOST_NODES or record[EFFORT] > most_effort:
            results.nodes[record[INDEX]] = record[EFFORT]
            return False
        filled, score = FILLED + (level & 1), lowest_bit(record[FILLED + (level & 1)])
        head = (level & 1) * SCORES + score
        record[CURRENT] = node = heads[head]
        state, links = nodes[2 * node], nodes[2 * node + 1]
        heads[head], depth = links & 0xFFFF, links >> 32 & 0xFFFF
        record[filled] ^= (links & 0xFFFF == 0) << score
        if depth == level:  # Only a win has no moves left.
            write_moves(own, nodes, results)
            return False
        seen = skip(own, SEEN // WORDS + 2 * depth)
        if not zero_words(repeat(state) & ~seen[0]) | zero_words(repeat(state) & ~seen[1]):
            as_words(seen)[record[SEEN_COUNTS + depth] & 7] = state
            record[SEEN_COUNTS + depth] += 1
            record[STATE], record[COLOUR] = state, links >> 48
            enqueue(flight, game, level - depth - 1)
            return True
