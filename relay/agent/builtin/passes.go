package builtin

import (
	"fmt"
	"regexp"
	"strings"
)

// passed matches a line by which a test runner says only that one test began or passed:
// go test, pytest, unittest, cargo test, TAP, and the tick of Jest, Mocha and Vitest.
var passed = regexp.MustCompile(`^\s*(?:=== (?:RUN|PAUSE|CONT) |--- PASS: |\S+::\S.* PASSED\b|test\S* .*\.\.\. ok$|ok \d+ [^#]*$|[✓✔] )`)

// fewestPasses is how many such lines it takes to outweigh the notice that replaces them.
const fewestPasses = 8

// dropPasses leaves the roll call of passing tests out of a command's output, and says where the whole is.
func (t *turn) dropPasses(output string) string {
	var kept strings.Builder
	dropped := 0
	for line := range strings.Lines(output) {
		if passed.MatchString(strings.TrimSuffix(line, "\n")) {
			dropped++
		} else {
			kept.WriteString(line)
		}
	}
	if dropped < fewestPasses {
		return output
	}
	path, err := t.spill(output)
	if err != nil {
		return output
	}
	return fmt.Sprintf("[%d lines on tests that began or passed are only in %s]\n%s", dropped, path, &kept)
}
