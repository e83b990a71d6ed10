#!/usr/bin/env bash
# Compares the analyser's sectors and passes with Nsight Compute's, for the kernels in counts.cu, and fails if
# any differ by more than 2%. It needs a GPU that picks the tiles which an H100 does, or a saved profile:
#
#     bench/compare_counts.sh [profile.csv]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
counts=${TILEMAT_COUNTS:-$root/build/programs/bench/counts}
[ $# -gt 0 ] || command -v ncu >/dev/null || { echo "no ncu: install Nsight Compute" >&2; exit 2; }
[ -n "${TILEMAT_COUNTS:-}" ] || (cd "$root" && cmake --preset programs >/dev/null && cmake --build --preset counts >&2)

profile() {
    if [ $# -gt 0 ]; then cat "$1"; else
        ncu --clock-control none --kernel-name regex:kernel_entry --section SourceCounters --page source --csv "$counts" gpu
    fi
}

profile "$@" | awk -F '","' -v analysed="$("$counts" emulator | tr '\n' ';')" '
    function cell(name) { return column[name] ? $column[name] : 0 }
    /^"Kernel Name"/ { is_repeat = !is_repeat && $2 == last_name; last_name = $2 }  # it prints a launch twice
    is_repeat { next }
    /^"Address","Source"/ { ++kernel; split("", column); for (i = 1; i <= NF; ++i) column[$i] = i; next }
    kernel && match(cell("Source"), /LDGSTS|LDG|STG|LDSM|STSM|LDS|STS/) {
        is_load = substr(cell("Source"), RSTART, 2) == "LD"
        is_copy = RLENGTH == 6
        measured[kernel, is_load ? 1 : 2] += cell("L2 Theoretical Sectors Global")
        measured[kernel, is_load && !is_copy ? 3 : 4] += cell("L1 Wavefronts Shared")
    }
    END {
        products = split(analysed, rows, ";") - 1
        for (p = 1; p <= products; ++p) {  # a product with a split K is two kernels
            split(rows[p], row, " ")
            for (last = launches + row[2]; launches < last;) {
                ++launches
                for (i = 1; i <= 4; ++i) total[p, i] += measured[launches, i]
            }
        }
        if (launches < 1 || kernel != launches) {
            printf "Nsight Compute profiled %d kernels, and the analyser %d\n", kernel, launches > "/dev/stderr"
            exit 1
        }
        split("sectors loaded,sectors stored,passes of loads,passes of stores", what, ",")
        printf "%-20s %-18s %10s %10s\n", "kernel", "count", "analyser", "Nsight"
        for (k = 1; k <= products; ++k) {
            split(rows[k], row, " ")
            for (i = 1; i <= 4; ++i) {
                differs = (row[i + 2] - total[k, i]) ^ 2 > (0.02 * total[k, i]) ^ 2
                is_exempt = row[1] == "textbook"  # docs/analyser.md says why
                note = !differs ? "" : is_exempt ? "  expected" : "  DIFFERS"
                printf "%-20s %-18s %10d %10d%s\n", row[1], what[i], row[i + 2], total[k, i], note
                failed += differs && !is_exempt
            }
        }
        exit failed > 0
    }'
