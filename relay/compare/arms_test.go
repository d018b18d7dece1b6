package compare

import (
	"slices"
	"strings"
	"testing"
)

func namesOf(modes string, specs ...string) ([]string, error) {
	settings, err := ParseArms(strings.Fields(modes), specs)
	var arms []Variant
	for _, s := range settings {
		arms = append(arms, variantOf(s))
	}
	nameArms(arms)
	var names []string
	for _, arm := range arms {
		names = append(names, arm.Name)
	}
	return names, err
}

func TestArmsAreNamedByWhatSetsThemApart(t *testing.T) {
	for want, args := range map[string][]string{
		"relay auto":                    {"relay auto"},
		"relay/a auto/a relay/b auto/b": {"relay auto", "agent=codex,model=a", "agent=codex, model=b"},
		"audit/x self":                  {"", "judge=audit,judge-model=x", "judge=self"},
		"relay relay#2":                 {"", "mode=relay", "mode=relay"},
	} {
		if names, err := namesOf(args[0], args[1:]...); err != nil || strings.Join(names, " ") != want {
			t.Errorf("%q gives %q, %v; want %s", args, names, err, want)
		}
	}
}

func FuzzParseArms(f *testing.F) {
	f.Add("relay auto", "model=a", "model=a#2")
	f.Add("", "mode=relay,mode=auto", "=")
	f.Fuzz(func(t *testing.T, modes, a, b string) {
		names, err := namesOf(modes, a, a, b)
		if err == nil && len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
			t.Errorf("names repeat: %q", names)
		}
	})
}
