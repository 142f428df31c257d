"""What the rows of a file mean: boards, results and submitted answers."""
