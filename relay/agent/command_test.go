package agent

import (
	"strings"
	"testing"

	"ralph/relay/budget"
)

func TestReadUsage(t *testing.T) {
	for file, want := range map[string]budget.Usage{
		"{\"input\": 9, \"cached\": 50}\r\n\n{\"cache_write\": 1, \"output\": 8}": {Input: 9, Cached: 50, CacheWrite: 1, Output: 8},
		`{"input": 0, "output": 0}`:         {},
		"{\"input\": 5}\n{\"input\": -5}\n": {Input: 5, Unknown: true},
		`{"prompt_tokens": 5}`:              {Unknown: true},
		`{"input": 5`:                       {Unknown: true},
	} {
		if got, err := ReadUsage(strings.NewReader(file)); err != nil || got != want {
			t.Errorf("%q: got %+v, %v", file, got, err)
		}
	}
}

func FuzzReadUsage(f *testing.F) {
	f.Add(`{"input": 900, "cached": 5000, "cache_write": 0, "output": 80, "cost": 0.1}`)
	f.Fuzz(func(t *testing.T, file string) {
		if u, _ := ReadUsage(strings.NewReader(file)); min(u.Input, u.Cached, u.CacheWrite, u.Output) < 0 || u.Cost < 0 {
			t.Errorf("spend was refunded: %+v", u)
		}
	})
}
