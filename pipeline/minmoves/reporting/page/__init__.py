"""`report`: a whole set as one HTML page, which needs no network and no server.

The script knows no puzzle. It is handed each game as data: which cells a press changes, or which
cells touch, and which boards are won.
"""
