// Package model is the scripted model of the cost benchmark: one policy for
// every harness, which knows the job and decides from the request alone.
package model

import (
	"fmt"
	"slices"
	"strings"

	"ralph/relay/agent/scripted"
	"ralph/relay/bench/meter"
	"ralph/relay/bench/workload"
)

// Purpose is what a request was spent on.
type Purpose string

// The purposes. All but the first two are the harness's overhead.
const (
	Work    Purpose = "work"    // a planned step
	Read    Purpose = "read"    // a file, the first time that the job needs it
	Reread  Purpose = "reread"  // something that the context lost or was never shown
	Handoff Purpose = "handoff" // notes, claims and the end of a turn
	Compact Purpose = "compact"
	Judge   Purpose = "judge"
)

// Move is the answer to one request: words, and perhaps a command or a call.
type Move struct {
	Purpose    Purpose
	Say, Shell string
	Call       *scripted.Call
	// Step is the index of the planned step, for Work and for the Handoff that ends a task; otherwise -1.
	Step int
}

// Model works through Job.
type Model struct {
	Job *workload.Job
	// Reread is the weakest reason for which a file that the context lacks is read.
	Reread workload.Reason
}

// Answer returns the model's move.
func (m Model) Answer(prompt meter.Prompt) Move {
	mem := &memory{blocks: prompt.Blocks}
	at := mem.place()
	switch latest := mem.latest(); {
	case latest.told(compactCues...):
		return Move{Purpose: Compact, Step: -1, Say: m.summary(at, latest.told(summaryTag))}
	case mem.told(stopHookCue):
		return Move{Purpose: Judge, Step: -1, Say: m.stopVerdict(at)}
	case mem.told(auditCue):
		return m.audit(mem)
	case mem.told(readNotesCue) && mem.called(readNotes) == nil && at == 0:
		return Move{Purpose: Handoff, Step: -1, Say: "I'll see where the work stands.", Shell: readNotes}
	case at >= len(m.Job.Steps):
		return m.claim(mem)
	case m.Job.Steps[at].Command == "":
		if move, ok := m.lookAgain(mem, at); ok {
			return move
		}
		move := m.handOff(mem, at+1)
		if move.Shell == "" {
			move.Step = at
		}
		return move
	case mem.wrappingUp():
		return m.handOff(mem, at)
	}
	return m.work(mem, at)
}

func (m Model) work(mem *memory, at int) Move {
	if move, ok := m.lookAgain(mem, at); ok {
		return move
	}
	step := m.Job.Steps[at]
	for _, need := range step.Needs {
		if need.Reason > m.Reread {
			continue
		}
		if command := mem.read(need); command != "" {
			move := Move{Purpose: Reread, Step: -1, Shell: command}
			if need.Reason == workload.Unseen && strings.HasPrefix(command, catFile) {
				move.Purpose = Read
			}
			return move
		}
	}
	return Move{Purpose: Work, Step: at, Say: step.Say, Shell: marked(step.Command, at)}
}

// lookAgain runs the step before at once more, narrowly, if lines that matter were cut from its output.
func (m Model) lookAgain(mem *memory, at int) (Move, bool) {
	if at == 0 {
		return Move{}, false
	}
	step := m.Job.Steps[at-1]
	since := mem.called(marked(step.Command, at-1))
	if since == nil || !slices.ContainsFunc(step.Expect, func(line string) bool { return !since.holds(line) }) {
		return Move{}, false
	}
	return Move{Purpose: Reread, Step: -1, Shell: step.Narrow}, true
}

// handOff ends the turn, with notes where the harness asked for them.
func (m Model) handOff(mem *memory, next int) Move {
	if next == len(m.Job.Steps) {
		return m.claim(mem)
	}
	notes := m.notes(next)
	write := fmt.Sprintf("cat > PROGRESS.md <<'EOF'\n%s\nEOF", notes)
	switch {
	case mem.told(finalNotesCue):
		return Move{Purpose: Handoff, Step: -1, Say: m.report(next) + "\n<notes>\n" + notes + "\n</notes>"}
	case mem.told(writeNotesCues...) && mem.called(write) == nil:
		return Move{Purpose: Handoff, Step: -1, Shell: write}
	}
	return Move{Purpose: Handoff, Step: -1, Say: m.report(next)}
}

// claim says that the goal is met, by the tool if the harness names one.
func (m Model) claim(mem *memory) Move {
	move := Move{Purpose: Handoff, Step: -1, Say: m.report(len(m.Job.Steps))}
	switch {
	case mem.called("update_goal\n") != nil:
	case mem.told(codexGoalCue):
		move.Say, move.Call = "", &scripted.Call{Name: "goals.update_goal", Args: `{"status":"complete"}`}
	case mem.told("update_goal"):
		move.Say, move.Call = "", &scripted.Call{Name: "update_goal", Args: `{"status":"complete","evidence":"` + evidence + `"}`}
	case mem.told(Promise):
		move.Say += "\n" + Promise
	}
	return move
}
