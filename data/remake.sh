#!/bin/sh
# Remakes the sample sets and their reference answers; `make data` runs it.
set -eu
cd "$(dirname "$0")"
parts=$(mktemp -d)
trap 'rm -r "$parts"' EXIT

minmoves generate flood -o "$parts/1.csv" --size 8x8 --count 200 --seed 1
minmoves generate flood -o "$parts/2.csv" --size 14x14 --count 200 --seed 2
minmoves generate flood -o "$parts/3.csv" --size 12x20 --count 50 --seed 3 --colors 8
minmoves generate flip -o "$parts/4.csv" --size 4x4 --count 70 --seed 4 --length 0..6
minmoves generate flip -o "$parts/5.csv" --size 4x4 --count 30 --seed 5
minmoves generate lights-out -o "$parts/6.csv" --size 5x5 --count 200 --seed 6 --solvable
minmoves generate lights-out -o "$parts/7.csv" --size 19x19 --count 50 --seed 7 --solvable
minmoves generate fridge -o "$parts/8.csv" --size 4x4 --count 150 --seed 8
minmoves generate fridge -o "$parts/9.csv" --size 15x15 --count 50 --seed 9 --solvable

# One table, numbered afresh.
awk -F, 'BEGIN { print "id,puzzle,board" } FNR > 1 { print n++ "," $2 "," $3 }' "$parts"/*.csv |
    minmoves convert - -o sample.parquet --overwrite

minmoves solve sample.parquet -o "$parts/answers.parquet" --engine inline
minmoves convert "$parts/answers.parquet" -o sample-answers.parquet --reference --overwrite
minmoves verify sample-answers.parquet

picture() {
    minmoves show "$3" --puzzle "$2" -o "../docs/variants/$1.png" --overwrite
}
picture press lights-out:press=knight 01010/10001/00100/10001/01010
picture near flood:near=hex 001/012/122
picture triangle flood:near=triangle 00122/01112
picture free flood:free 010/212
picture wrap lights-out:wrap 1101/1000/0000/1000
picture states lights-out:states=3 010/111/010
picture goal lights-out:goal=1 101/000/101
picture holes 'lights-out:holes=#' '#1#/111/#1#'
echo '{"puzzle": "buttons", "board": "1001/", "buttons": [[0, 1], [1, 3], [2, 3]]}' |
    minmoves solve - -o "$parts/buttons.parquet"
minmoves show "$parts/buttons.parquet" --row 0 -o ../docs/variants/buttons.png --overwrite
