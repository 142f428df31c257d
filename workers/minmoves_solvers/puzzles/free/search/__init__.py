"""The search for `flood:free`. docs/flood-from-any-cell.md explains why each cut loses nothing.

A game is a tree, built from its leaves up. A *node* is an area at the moment when it is recoloured,
or the finished island, so k moves make k + 1 nodes. A node takes in every neighbouring region of
its colour, and is then just a set of the starting board's regions. The board never changes, and a
larger set is never worse.

Layer w holds the sets made with w nodes: *areas*, and *groups* of areas that wait to be played to
one colour. A step plays a colour, or adds a *partner*: an area that does not touch the set, but
shares a neighbour with it. In the strip 0 1 2 1 0, the middle region is an area of layer 1. Playing
1 makes an area of three regions in layer 2, and playing 0 makes the whole strip in layer 3. In the
strip 0 1 2, the ends are partners: their group is in layer 2, and playing 1 on both wins in 3.
"""
