package relay

import (
	"slices"

	"ralph/relay/budget"
	"ralph/relay/goal"
	"ralph/relay/internal/text"
	"ralph/relay/ledger"
	"ralph/relay/verify"
	"ralph/templates"
)

// How much a brief carries, in bytes. Every request of the round pays for it again.
const (
	maxNotes, maxDocuments = 8000, 16 << 10
	// Failing output is given at length when it is news, and otherwise as a reminder.
	maxFailures, maxOldFailures = 6000, 800
)

func (l *loop) brief() templates.Brief {
	r, s := l.next, l.next.Settings
	b := templates.Brief{
		Goal: l.goal.Body, Handoff: l.fromDir(r.Origin.Handoff), Protect: s.Protect, Documents: l.documents(),
		Objection: r.Objection, Tell: r.Tell, Facts: l.briefFacts(), Failures: l.failures(),
		Notes: text.Clip(l.notes, maxNotes-50), Condense: len(l.notes) > maxNotes-50,
		Round: l.round, Rounds: l.meter.limits.Rounds,
	}
	if r.Origin.Goal != "" {
		b.Protect = append([]string{l.fromDir(r.Origin.Goal)}, s.Protect...)
	}
	for _, check := range s.Checks {
		b.Checks = append(b.Checks, check.Run)
	}
	b.Metric, b.Revert = s.Metric, s.OnRegress == "revert"
	for _, steering := range r.Steering {
		b.Steering = append(b.Steering, steering.Text)
	}
	if used := r.Totals.Usage; used.HasTokens() {
		b.TokensLeft = budget.Count(l.meter.limits.Tokens - used.Tokens())
	}
	for i, past := range slices.Backward(l.history.Recent) {
		if i == len(l.history.Recent)-1 && l.history.Tip.Event != ledger.Rewind {
			b.Said = text.Clip(past.Said, 1200)
		}
		for _, file := range past.Files {
			if file = text.Line(l.fromDir(file), 200); len(b.Touched) < 15 && !slices.Contains(b.Touched, file) {
				b.Touched = append(b.Touched, file)
			}
		}
	}
	return b
}

// failures returns the failing checks' output. While the work advances, a check that
// was failing already only says that it is unfinished.
func (l *loop) failures() []templates.Excerpt {
	limit := maxOldFailures
	if n := len(l.history.Recent); n > 0 {
		if last := l.history.Recent[n-1]; last.Outcome != ledger.Progress || len(last.Broke) > 0 || l.next.Objection != "" {
			limit = maxFailures
		}
	}
	return l.checked[l.next.Tree].Failures(limit)
}

// documents returns those that the goal names, which every fresh context would read first.
// One that has changed since the start is left out, or each change would empty the cache.
// So is one that cannot be read: the agent can still open it.
func (l *loop) documents() []templates.Excerpt {
	var documents []templates.Excerpt
	room := maxDocuments
	for _, name := range verify.Named(l.goal, l.next.Origin) {
		if !verify.IsProse(name) {
			continue
		}
		if content, ok := l.unchanged(name); ok && len(content) <= room {
			room -= len(content)
			documents = append(documents, templates.Excerpt{Name: text.Line(l.fromDir(name), 200), Text: l.secrets.Mask(text.Clean(content))})
		}
	}
	return documents
}

// unchanged returns the text of a small file that is as it was when the run started.
func (l *loop) unchanged(name string) (string, bool) {
	now, err := l.repo.Find(l.next.Tree, name)
	if err != nil || !now.IsFile() {
		return "", false
	}
	start, err := l.repo.TreeOf(l.history.Start)
	if err != nil {
		return "", false
	}
	if then, err := l.repo.Find(start, name); err != nil || then != now {
		return "", false
	}
	data, err := l.repo.Blob(now.Hash, maxDocuments+1)
	if err != nil || len(data) > maxDocuments {
		return "", false
	}
	content, err := goal.Decode(data)
	return content, err == nil
}
