package progress

import "testing"

func TestCutNotes(t *testing.T) {
	for _, c := range []struct{ message, rest, notes string }{
		{"Parsed it.\n<notes>\nnext: print\n\n- a\n</notes>", "Parsed it.", "next: print\n\n- a"},
		{"<notes>next: print</notes>\r\nBye.", "Bye.", "next: print"},
		{"End with them, between the lines `<notes>` and `</notes>`", "End with them, between the lines `<notes>` and `</notes>`", ""},
		{"<notes>\ncut off", "<notes>\ncut off", ""},
	} {
		if rest, notes := CutNotes(c.message); rest != c.rest || notes != c.notes {
			t.Errorf("%q gave %q and %q", c.message, rest, notes)
		}
	}
}
