#!/bin/sh
# Starts the demo API, and shows its records flowing through fluent-bit.conf for a few seconds.
#
#   FLUENT_BIT     the Fluent Bit program, if it is not on PATH
#   DEMO_ADDRESS   where the API listens; port 0 takes any free one
#   DEMO_SECONDS   how long to go on after the first record
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
address=${DEMO_ADDRESS:-127.0.0.1:8787}
fluent_bit=${FLUENT_BIT:-$(command -v fluent-bit || true)}
work=$(mktemp -d)
api='' poller='' printer=''

stop() {
	for pid; do
		kill "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
}
trap 'stop $poller $printer $api; rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# await PID TEXT FILE waits for a text to appear in a file. It fails if the process ends first, or after a minute.
await() {
	tries=0
	until grep -q "$2" "$3" 2>/dev/null; do
		tries=$((tries + 1))
		{ kill -0 "$1" 2>/dev/null && [ $tries -le 300 ]; } || return 1
		sleep 0.2
	done
}

[ -x "$root/bin/http-loader" ] || fail "There is no bin/http-loader: run make first."

"$root/bin/http-loader" demo --listen "$address" --backlog 5 --every 500ms 2>"$work/api.log" &
api=$!
if ! await $api 'API is at' "$work/api.log"; then
	cat "$work/api.log" >&2
	fail "The demo API could not listen on $address. If another program, or another demo, has that port," \
		"stop it or take a free one: DEMO_ADDRESS=127.0.0.1:0 make demo"
fi
cat "$work/api.log"
address=$(sed 's|.*http://||; s|/$||' "$work/api.log")

# The copy keeps its state here, so that every demo starts from the first event.
sed -e "s|127\.0\.0\.1:8787|$address|" -e '/^\[INPUT\]/a\
\    data_dir state' "$root/fluent-bit.conf" >"$work/fluent-bit.conf"

if [ -n "$fluent_bit" ]; then
	echo "Running: $fluent_bit -e ./http_loader.so -c fluent-bit.conf"
	fluent_bit=$(command -v "$fluent_bit") || fail "FLUENT_BIT is $FLUENT_BIT, which is not a program."
	case $fluent_bit in /*) ;; *) fluent_bit=$PWD/$fluent_bit ;; esac
	set -- "$fluent_bit" -e "$root/http_loader.so"
else
	echo "Fluent Bit is not installed. Running: bin/http-loader run -c fluent-bit.conf"
	set -- "$root/bin/http-loader" run
fi

cd "$work"
mkfifo output
tee records <output &
printer=$!
"$@" -c fluent-bit.conf >output &
poller=$!
await $poller '"evt-' records || fail "No record arrived; see the log above."
sleep "${DEMO_SECONDS:-4}"
stop $poller
wait $printer
poller='' printer=''
echo "Done: $(grep -c '"evt-' records) records. There are more configs in examples/."
