#!/bin/sh
# sbatch configs/slurm.sh BOARDS ANSWERS/
#
# Each task solves its share, without Ray. Submit it again to resume whatever was cut short.
#SBATCH --job-name=minmoves
#SBATCH --array=0-99
#SBATCH --cpus-per-task=1
#SBATCH --mem=4G
#SBATCH --time=04:00:00
#SBATCH --requeue

exec minmoves solve "$1" -o "$2" --engine inline --part "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
