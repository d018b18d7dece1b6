#!/bin/sh
# usage: ./test.sh [-v] [PACKAGE or FILE]
# A cheap stand-in for `go test`, with its output format. A function passes when
# it has the size that cases.txt gives for it.
verbose=0
[ "$1" = -v ] && verbose=1 && shift
LC_ALL=C exec awk -v verbose=$verbose -v only="$1" '
function measure(file,   line, n, at) {
	while ((getline line <file) > 0) {
		if (line ~ /^func /) at = file SUBSEP (++n)
		if (at != "") size[at] += length(line) + 1
		if (at != "" && line ~ /unimplemented/) stub[at] = 1
		if (line == "}" || line ~ /^func .*}$/) at = ""
	}
	close(file)
}
function finish() {
	if (package != "") printf "%s\t%s\t0.01s\n", bad ? "FAIL" : "ok  ", package
	bad = 0
}
{ dir = $1; sub(/\/[^\/]*$/, "", dir) }
only != "" && only != $1 && only != dir { next }
{
	if (dir != package) { finish(); package = dir }
	if ($1 != file) measure(file = $1)
	at = $1 SUBSEP $2
	if (verbose) print "=== RUN   Test" $3
	if (size[at] == $4) { if (verbose) print "--- PASS: Test" $3 " (0.00s)"; next }
	bad = failed = 1
	print "--- FAIL: Test" $3 " (0.00s)"
	print "    " $1 ": " (stub[at] ? "panic: unimplemented [recovered]" : "got " size[at] ", want " $4)
}
END { finish(); print failed ? "FAIL" : "PASS"; exit failed }
' cases.txt
