"""The search for middling boards: A* by levels.

A node's *level* is its depth plus its bound. A move lowers the bound by one or not at all, so one
test, "is the relaxed game won in the moves left?", files a child under this level or the next.
Levels are exhausted in turn, so the first win is optimal, and no node is expanded twice.

Say that the start's bound is 9. Its children with a bound of 8 stay in level 9, and the others wait
for level 10. If level 9 runs out without a win, no game of 9 paid moves exists. Within a level the
search dives: first with the best 4 nodes of each depth, then with the next 16, and so on.

Nothing is merged, so on a hard board the subset tests take over. It is then left to the next
search, with the bound proven so far.
"""
