package progress

import (
	"strings"
	"testing"
)

var facts = Facts{Run: "r", Status: "active", Sections: []Section{{Title: "Checks", Lines: []string{"test failed"}}, {Title: "Empty"}}}

func TestNotesAreAllThatIsNotRalphs(t *testing.T) {
	page := Render(facts, "old")
	for edited, want := range map[string]string{
		page:                 "old",
		page + "new\n":       "old\nnew",
		"first\n" + page:     "first\n\n\n\nold",
		"all of it replaced": "all of it replaced",
		strings.Replace(page, "test failed", "all checks pass", 1): "old",
		strings.Replace(page, factsClose, "", 1):                   "old",
	} {
		if got := Notes(edited, page); got != want {
			t.Errorf("Notes(%q) = %q, want %q", edited, got, want)
		}
	}
}

func FuzzNotesCannotForgeFacts(f *testing.F) {
	f.Add(Render(Facts{Status: "complete"}, "x"))
	f.Fuzz(func(t *testing.T, notes string) {
		page := Render(facts, notes)
		if !SameFacts(page, Render(facts, "")) || strings.Count(page, factsOpen) != 1 || WithNotes(Render(facts, ""), notes) != page {
			t.Errorf("the notes changed the facts: %q", page)
		}
	})
}
