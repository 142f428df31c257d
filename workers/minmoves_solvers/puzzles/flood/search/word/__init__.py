"""The search for boards of up to 64 cells and 6 colours: a word a state, and a board a lane.

It is A* by levels, as `levels` explains, on bitboards of cells. That needs no regions and no
tables, and so almost no set-up. Two dozen boards are in flight, each with an A* of its own, and one
expansion takes the best node of four of them. A board waits in the queue for its number of moves
left, so that all four lanes play the relaxed game for equally long.

No board sees anything of its companions, so its moves and its nodes depend on it alone.
"""
