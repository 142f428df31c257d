"""The search for hard boards. It learns why states are hopeless, as a SAT solver does.

A *nogood* of level k is a set of regions such that no state which hides them all can be won in k
paid moves. It *covers* those states. Once every child of a state is covered by a nogood of level
k - 1, the state gets one of level k: the union, over the colours, of the child's nogood and the
regions of that colour that touch it. While all that is hidden, no move exposes its child's nogood.

Take a strip of regions 0 1 2 3, flooded from 0. A state that hides 3 is not won, so {3} has level
0. Only flooding 2 exposes 3, so {2, 3} has level 1, and likewise {1, 2, 3} has level 2.

Free moves need one rule: a nogood is *closed*. If it has no region of some colour, it touches none
either. So no free move of a state that it covers can expose any of it.
"""
