#!/bin/sh
# sbatch configs/slurm.sh BOARDS ANSWERS/ [SHARES]
#
# Each task solves its share, without Ray. Submit it again to resume whatever was cut short.
# To repeat only some tasks, give the number of shares in the whole array:
#
#   sbatch --array=17 configs/slurm.sh BOARDS ANSWERS/ 100
#SBATCH --job-name=minmoves
#SBATCH --array=0-99
#SBATCH --cpus-per-task=1
#SBATCH --mem=4G
#SBATCH --time=04:00:00
#SBATCH --requeue

# Slurm counts only the tasks of this submission.
shares=${3:-$SLURM_ARRAY_TASK_COUNT}
if [ "${SLURM_ARRAY_TASK_MAX:-0}" -ge "$shares" ]; then
    echo "These are only some of the tasks; give the number of shares as a third argument." >&2
    exit 2
fi

exec minmoves solve "$1" -o "$2" --engine inline --part "$SLURM_ARRAY_TASK_ID/$shares"
