# Shortens the output of go test -v, which run.sh ends with a line that has its exit status.

BEGIN { status = 1 }

function print_held(i) {
	for (i = 1; i <= held; i++)
		if (!(owner[i] in fine))
			print line[i]
}

function next_package() {
	fflush()
	held = 0
	test = ""
	split("", fine)
}

/^go test ended with / { status = $NF; next }
/^=== /                { test = $3; next }
/^ *--- PASS: /        { fine[$3]; next }
/^ *--- SKIP: /        { fine[$3]; skipped[said[$3]]++; skips++; next }
/^ok  /                { print; next_package(); next }
/^\?  /                { next }
/^FAIL\t/              { print_held(); print; next_package(); next }
/^(panic: |--- FAIL: )/ { test = "" }

/^ +[a-z0-9_]+\.go:[0-9]+: / {
	said[test] = $0
	sub(/^ +[^ ]+ (SKIPPED: )?/, "", said[test])
	if (ENVIRON["HTTP_LOADER_LONG"] && said[test] ~ /^measured: /)
		print test, said[test]
}

{ line[++held] = $0; owner[held] = test }

END {
	print_held()
	if (skips) {
		rule = "========================================================================"
		print "\n" rule
		if ("fluent-bit is not installed" in skipped) {
			print "NOTHING WAS TESTED IN REAL FLUENT BIT, only in a stand-in for it."
			print "Put fluent-bit on PATH, or set FLUENT_BIT, and run the tests again.\n"
		}
		print "SKIPPED:"
		for (reason in skipped)
			printf "%5d  %s\n", skipped[reason], reason
		print rule
	}
	exit status
}
