package local

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"time"

	"ralph/relay/agent"
	"ralph/relay/budget"
	"ralph/relay/ledger"
)

// Flight is what has happened since the last record. The journal is a file of
// JSON lines, each setting some of its fields, so a line that a crash cut off loses only itself.
type Flight struct {
	// Tip is the last record's commit, wherever an agent has moved the branch since.
	Tip ledger.Hash `json:"tip,omitempty"`
	// Root is the work tree, and Stashes the number of stashes at the start.
	Root    string `json:"root,omitempty"`
	Stashes int    `json:"stashes,omitempty"`
	// State is what the next record starts from, which flags may have changed.
	State *ledger.State `json:"state,omitempty"`
	// Round is set just before its agent starts.
	Round int `json:"round,omitempty"`
	// Work is the round's tree, set once its agent has ended. What changes after that is not the round's.
	Work  ledger.Hash `json:"work,omitempty"`
	Call  *Call       `json:"call,omitempty"`
	Spent *Spent      `json:"spent,omitempty"`
	Doing string      `json:"doing,omitempty"`
	// Until is when the wait that Doing names will end.
	Until time.Time `json:"until,omitzero"`
	// Commit is the next record, written but perhaps not yet on the branch. Done says that it is.
	Commit ledger.Hash `json:"commit,omitempty"`
	Done   bool        `json:"done,omitempty"`
	// Quiet is, after a crash, when the last of the dead supervisor's commands had ended.
	Quiet time.Time `json:"-"`
}

// Spent is the spend since the last record.
type Spent struct {
	Usage  budget.Usage    `json:"usage"`
	Time   budget.Duration `json:"time"`
	Waited budget.Duration `json:"waited"`
}

// Call is a call to an agent.
type Call struct {
	Open    bool          `json:"open"`
	Scratch string        `json:"scratch"`
	Before  budget.Usage  `json:"before"`
	Price   *budget.Price `json:"price"`
}

// Journal appends to the run's journal. A nil *Journal keeps nothing.
type Journal struct {
	mu   sync.Mutex
	file *os.File
	size int
}

// journalLimit is the size past which a new flight starts a new file.
const journalLimit = 64 << 10

// Begin starts a new flight in j, or in a new journal if j is nil or has grown long.
func (d Dir) Begin(j *Journal, f Flight) (*Journal, error) {
	if j != nil && j.short() {
		return j, j.Note(f)
	}
	line, err := json.Marshal(f)
	if err == nil {
		err = replace(d.Path("journal"), append(line, '\n'))
	}
	if err != nil {
		return j, fmt.Errorf("write the journal: %w", err)
	}
	if j == nil {
		j = &Journal{}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file != nil {
		_ = j.file.Close()
	}
	j.size = 0
	j.file, err = os.OpenFile(d.Path("journal"), os.O_WRONLY|os.O_APPEND, 0)
	return j, err
}

// Reopen continues the flight that a dead supervisor left.
func (d Dir) Reopen() (*Journal, error) {
	file, err := os.OpenFile(d.Path("journal"), os.O_WRONLY|os.O_APPEND, 0)
	return &Journal{file: file}, err
}

func (j *Journal) short() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.size < journalLimit
}

// Note records the fields that f sets.
func (j *Journal) Note(f Flight) error {
	if j == nil {
		return nil
	}
	line, err := json.Marshal(f)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	// The leading newline ends any line that a full disk cut short.
	n, err := j.file.Write(append(append([]byte{'\n'}, line...), '\n'))
	if j.size += n; err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	return nil
}

// Close leaves the journal on disk.
func (j *Journal) Close() {
	if j != nil {
		_ = j.file.Close()
	}
}

// EndFlight deletes the journal, once all of it is in a record.
func (d Dir) EndFlight() {
	_ = os.Remove(d.Path("journal"))
	_ = os.RemoveAll(d.Path("scratch"))
}

// Flight returns the last flight in the journal, or nil if there is no journal.
func (d Dir) Flight() *Flight {
	data, err := os.ReadFile(d.Path("journal"))
	start := bytes.LastIndex(data, []byte(`{"tip":"`))
	for ; err == nil && start >= 0; start = bytes.LastIndex(data[:start], []byte(`{"tip":"`)) {
		f := &Flight{}
		for line := range bytes.Lines(data[start:]) {
			var next Flight
			if json.Unmarshal(line, &next) == nil {
				f.take(next)
			}
		}
		if f.Tip != "" && f.State != nil {
			f.Quiet = d.quiet()
			return f
		}
	}
	return nil
}

// quiet takes a keeper's word, else allows for one to have died too: the journal grows every second.
func (d Dir) quiet() time.Time {
	journal, err := os.Stat(d.Path("journal"))
	if err != nil {
		return time.Now()
	}
	if children, err := os.Stat(d.Path("children")); err == nil && children.ModTime().After(journal.ModTime()) {
		return children.ModTime()
	}
	return journal.ModTime().Add(2 * time.Second)
}

func (f *Flight) take(next Flight) {
	switch {
	case next.Tip != "":
		*f = next
	case next.Round > 0:
		f.Round = next.Round
	case next.Work != "":
		f.Work = next.Work
	case next.Call != nil:
		f.Call = next.Call
	case next.Spent != nil:
		f.Spent = next.Spent
	case next.Doing != "":
		f.Doing, f.Until = next.Doing, next.Until
	case next.Commit != "":
		f.Commit = next.Commit
	case next.Done:
		f.Done = true
	}
}

// Spend returns what the flight spent, with all that an agent command wrote
// down even if ralph never read it. With dead, a request may have gone uncounted.
func (f *Flight) Spend(dead bool) Spent {
	var spent Spent
	if f.Spent != nil {
		spent = *f.Spent
	}
	if f.Call == nil || !f.Call.Open {
		return spent
	}
	var reported budget.Usage
	if file, err := os.Open(Dir(f.Call.Scratch).Path(agent.UsageFile)); err == nil {
		defer file.Close()
		reported, _ = agent.ReadUsage(file)
	}
	if reported != (budget.Usage{}) {
		spent.Usage = f.Call.Before.Add(reported.Priced(f.Call.Price))
		return spent
	}
	// An agent that reports its cost at the end has not got there.
	if own := spent.Usage.Less(f.Call.Before); own.Cost == 0 {
		own = own.Priced(f.Call.Price)
		spent.Usage = spent.Usage.Add(budget.Usage{Cost: own.Cost, Unpriced: own.Unpriced})
	}
	spent.Usage.Unknown = spent.Usage.Unknown || dead
	return spent
}

// Over returns totals with this spend added.
func (s Spent) Over(t budget.Totals) budget.Totals {
	return budget.Totals{Rounds: t.Rounds, Time: t.Time + s.Time, Usage: t.Usage.Add(s.Usage), Waited: t.Waited + s.Waited}
}
