package templates

import (
	"os"
	"strings"
	"testing"
)

// The golden file shows each prompt joined to its neighbours as the built-in agent joins them.
func TestBuiltinPrompts(t *testing.T) {
	got := strings.Join([]string{
		BuiltinSystem + BuiltinProject + "(AGENTS.md)\n\n(tools)\n" + BuiltinTextTools,
		"(tool results)\n" + BuiltinTextResults,
		"(transcript)\n" + BuiltinSummarise,
		"(brief)" + BuiltinSummary + "(summary)\n",
		BuiltinCutOff,
		"(tool result)" + BuiltinRepeat,
	}, "=====\n")
	const golden = "testdata/builtin.golden"
	if want, err := os.ReadFile(golden); err != nil || got != string(want) {
		t.Errorf("%s (%v) does not hold the prompts:\n%s", golden, err, got)
	}
}
