#!/usr/bin/env bash
# Asks Nsight Compute how many passes of shared memory each instruction of a kernel took, and how many
# it would have needed. The flags are the benchmark's, which must have been built by ./run bench:
#
#     bench/bank_conflicts.sh --only default --layout rc
set -euo pipefail
command -v ncu >/dev/null || { echo "no ncu: install Nsight Compute" >&2; exit 2; }

ncu --clock-control none --kernel-name regex:kernel_entry --launch-count 1 --kill yes --section SourceCounters \
    --page source --csv "$(dirname "$0")/../build/programs/bench/bench" --seconds 0.01 "$@" 2>/dev/null |
    awk -F '","' '
        /^"Kernel Name"/ { ++printed }
        printed > 1 { next }  # it may print a kernel twice
        /L1 Wavefronts Shared Ideal/ { for (i = 1; i <= NF; ++i) column[$i] = i; next }
        column["Source"] && match($column["Source"], /LDGSTS|LDSM|STSM|LDS|STS/) {
            name = substr($column["Source"], RSTART, RLENGTH)
            taken[name] += $column["L1 Wavefronts Shared"]
            ideal[name] += $column["L1 Wavefronts Shared Ideal"]
        }
        END {
            if (!column["Source"]) { print "Nsight Compute profiled no kernel" > "/dev/stderr"; exit 1 }
            printf "%-12s %14s %14s\n", "instruction", "passes", "ideal"
            for (name in taken) printf "%-12s %14d %14d\n", name, taken[name], ideal[name]
        }'
