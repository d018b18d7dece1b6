// Package relay is the loop: it drives an agent toward a goal, one commit per
// round, and gives access to the runs that a repository holds.
package relay

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"ralph/relay/config"
	"ralph/relay/goal"
	"ralph/relay/internal/git"
	"ralph/relay/internal/secret"
	"ralph/relay/internal/text"
	"ralph/relay/ledger"
)

// Options are what the user chose on the command line and in their config.
type Options struct {
	// Name is the run's. Where it is empty, ralph finds or makes one.
	Name    string
	Flags   goal.Settings
	Machine config.Machine
	Config  config.Config

	Worktree       bool
	IncludeChanges bool
	// Push turns pushing on or off. Nil leaves it as the run has it.
	Push *bool
	// TakeOver resumes a pushed run that another machine may still be running.
	TakeOver bool
	// From starts a run from another's round, written RUN:N.
	From string
	// Parent starts a run in a work tree of its own from this commit, not from HEAD.
	Parent ledger.Hash
	// Label is kept in every record of a new run.
	Label string

	// Report is told what happens, by one goroutine at a time. It may be nil.
	Report func(Event)
}

// EventKind tells events apart.
type EventKind string

// The kinds of event.
const (
	Began    EventKind = "began"    // Record has the settings in force; Text is the work tree
	Step     EventKind = "step"     // Text says what the loop turns to: a round, the checks, the judge
	Said     EventKind = "said"     // Text is an agent's message
	Tool     EventKind = "tool"     // Text is an agent's tool call
	Checked  EventKind = "check"    // Check is a result
	Notice   EventKind = "notice"   // Text is something that the user should know
	Waiting  EventKind = "waiting"  // the run waits until Until; Text says why
	Recorded EventKind = "recorded" // Record is a new commit
)

// Event is one thing that happened in a run. Its text is clean and masked.
type Event struct {
	Kind   EventKind      `json:"kind"`
	Round  int            `json:"round,omitempty"`
	Text   string         `json:"text,omitempty"`
	Until  time.Time      `json:"until,omitzero"`
	Check  *ledger.Check  `json:"check,omitempty"`
	Record *ledger.Record `json:"record,omitempty"`
}

func (o Options) report(e Event) {
	if o.Report != nil {
		o.Report(e)
	}
}

// Refusal is an error that the user can put right. Nothing was changed or spent.
type Refusal struct{ error }

// Unwrap returns the cause.
func (r Refusal) Unwrap() error { return r.error }

// Refuse marks an error, if there is one, as a Refusal.
func Refuse(err error) error {
	if err == nil {
		return nil
	}
	return Refusal{err}
}

func refuse(message string) error { return Refusal{errors.New(message)} }

// Repo is a repository that holds runs. It is safe for use by several goroutines.
type Repo struct {
	git     *git.Repo
	env     []string
	secrets secret.Set
}

// Open finds the repository that holds dir. Commands run with env, or with this process's environment if it is nil.
func Open(dir string, env []string) (*Repo, error) {
	if env == nil {
		env = os.Environ()
	}
	repo, err := git.Open(dir, env)
	if err != nil {
		return nil, Refuse(err)
	}
	return &Repo{repo, env, secret.From(env)}, nil
}

// Close ends the repository's helper processes.
func (r *Repo) Close() { r.git.Close() }

// Head returns the commit that is checked out, or "" if there is none yet.
func (r *Repo) Head() (ledger.Hash, error) { return r.git.Resolve("HEAD") }

// safe returns text fit to show: clean and masked.
func (r *Repo) safe(s string) string { return r.secrets.Mask(text.Clean(s)) }

// inside returns the place of a repository's path in the work tree at root.
func inside(root, name string) string { return filepath.Join(root, filepath.FromSlash(name)) }

// Clean returns text with no terminal escapes or control characters, fit to print.
func Clean(s string) string { return text.Clean(s) }

// Line returns text as one clean line of at most limit bytes.
func Line(s string, limit int) string { return text.Line(s, limit) }
