from minmoves.cli import main

main()
