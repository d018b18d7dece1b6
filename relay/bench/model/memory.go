package model

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ralph/relay/bench/meter"
	"ralph/relay/bench/workload"
)

// The model finds its place from two things that it writes: the number on each
// planned command, and the line that ends each note.
var (
	stepMark = regexp.MustCompile(` # step (\d+)`)
	nextMark = regexp.MustCompile(`Next is step (\d+)\.`)
)

func marked(command string, step int) string {
	first, rest, more := strings.Cut(command, "\n")
	if first += fmt.Sprintf(" # step %d", step); more {
		return first + "\n" + rest
	}
	return first
}

// memory is what one request's prompt holds.
type memory struct {
	blocks []meter.Block
	lines  map[string]bool
}

// place returns the first step that the prompt does not show as done.
func (m *memory) place() int {
	next := 0
	for _, b := range m.blocks {
		for _, found := range stepMark.FindAllStringSubmatch(b.Text, -1) {
			next = max(next, number(found[1])+1)
		}
		// Notes that are being written do not count: the turn has yet to end.
		if b.Kind != meter.Call {
			for _, found := range nextMark.FindAllStringSubmatch(b.Text, -1) {
				next = max(next, number(found[1]))
			}
		}
	}
	return next
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns match digits only
	return n
}

// told reports whether the harness or the user said any of the phrases.
func (m *memory) told(phrases ...string) bool {
	return slices.ContainsFunc(m.blocks, func(b meter.Block) bool {
		return (b.Kind == meter.User || b.Kind == meter.System) &&
			slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(b.Text, phrase) })
	})
}

// latest returns what came after the model last spoke or called.
func (m *memory) latest() *memory {
	from := len(m.blocks)
	for from > 0 && m.blocks[from-1].Kind != meter.Call && m.blocks[from-1].Kind != meter.Assistant {
		from--
	}
	return &memory{blocks: m.blocks[from:]}
}

// called returns what followed the last call that holds text, or nil if there was none.
func (m *memory) called(text string) *memory {
	for i, b := range slices.Backward(m.blocks) {
		if b.Kind == meter.Call && strings.Contains(b.Text, text) {
			return &memory{blocks: m.blocks[i+1:]}
		}
	}
	return nil
}

// holds reports whether a line is anywhere in the prompt: in a tool's output,
// in a brief, or in a patch that the model wrote.
func (m *memory) holds(line string) bool {
	if m.lines == nil {
		m.lines = map[string]bool{"": true}
		for _, b := range m.blocks {
			for have := range strings.Lines(b.Text) {
				if b.Kind == meter.Call {
					have = strings.TrimPrefix(have, "+")
				}
				m.lines[strings.TrimSpace(have)] = true
			}
		}
	}
	return m.lines[strings.TrimSpace(line)]
}

// read returns the command that shows what the prompt lacks of a file, or "" if it lacks nothing.
// A file that was cut short on the way in is read on from the gap.
func (m *memory) read(need workload.Need) string {
	first, last, n := 0, 0, 0
	for line := range strings.Lines(need.Text) {
		if n++; !m.holds(line) {
			if last = n; first == 0 {
				first = n
			}
		}
	}
	whole := catFile + need.Path
	switch {
	case first == 0:
		return ""
	case m.called(whole) == nil:
		return whole
	}
	return fmt.Sprintf("sed -n '%d,%dp' %s", first, last, need.Path)
}
