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

# The worker column would name the machine that ran this.
minmoves solve sample.parquet -o - --engine inline |
    sed '1!s/,"[^"]*"$/,"reference"/' |
    minmoves convert - -o sample-answers.parquet --overwrite
minmoves verify sample-answers.parquet
