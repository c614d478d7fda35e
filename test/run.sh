#!/bin/sh
# Runs go test with these arguments, or on every package, and then says what was skipped.
set -eu
cd "$(dirname "$0")/.."

# Packages start in this order. The longest suite mostly waits, so it comes first and has a place of its own
# beside one package for each core. With test/cluster next to it, the servers of both would be starved.
[ $# -gt 0 ] || set -- ./test/e2e ./...
side_by_side=$(($(getconf _NPROCESSORS_ONLN) + 1))

# Property tests draw the same cases in every run, unless RAPID_SEED names others.
export RAPID_SEED="${RAPID_SEED:-1}" RAPID_NOFAILFILE=true

# -trimpath shares the build's cache. Only -v gives the reason for a skip. The rest of it is shown for a package that fails.
# The count is 1 because go test's cache does not know of the programs that tests start.
{
	status=0
	"${GO:-go}" test -trimpath -v -count=1 -timeout 30m -p "$side_by_side" "$@" 2>&1 || status=$?
	echo "go test ended with $status"
} | awk -f test/report.awk
