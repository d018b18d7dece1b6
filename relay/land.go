package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"ralph/relay/internal/git"
	"ralph/relay/internal/text"
	"ralph/relay/ledger"
	"ralph/relay/verify"
)

// LandOptions say how a run is landed.
type LandOptions struct {
	// Onto is the branch to land on, by default the one that the run started from.
	Onto string
	// KeepRounds makes a merge commit, with the rounds on its second parent.
	KeepRounds bool
	// PR opens a pull request with gh and leaves the branch alone.
	PR bool
}

// Landed is what Land did.
type Landed struct {
	Branch string      `json:"branch"`
	Commit ledger.Hash `json:"commit"`
	// Moved says that the branch had new commits, with which the checks have not run.
	Moved bool   `json:"base_moved"`
	URL   string `json:"url,omitempty"`
}

// Land puts a complete run's work on its base branch as one ordinary commit, without the run's own files.
func (r Run) Land(ctx context.Context, o LandOptions) (Landed, error) {
	repo, onto := r.repo.git, cmp.Or(o.Onto, r.Origin.Base)
	switch {
	case r.Status != ledger.Complete || r.Live:
		return Landed{}, Refuse(fmt.Errorf("run %s is %s, and only a complete run lands; `ralph resume %[1]s` goes on with it, and `git merge --squash %[3]s` takes its work as it is", r.Run, r.Status, r.Branch()))
	case onto == "" || onto == r.Branch():
		return Landed{}, Refuse(fmt.Errorf("run %s has no branch to land on; name one with --onto", r.Run))
	}
	base, err := repo.Resolve(git.Heads + onto)
	if err == nil && base == "" && o.PR {
		base, err = repo.Resolve("refs/remotes/" + repo.Remote() + "/" + onto)
	}
	if err != nil || base == "" && (r.Origin.Parent != "" || o.Onto != "") {
		return Landed{}, Refuse(cmp.Or(err, fmt.Errorf("there is no branch %s here; make it with `git switch %[1]s`, or name another with --onto", onto)))
	}
	landing, moved, err := r.landing(base, onto)
	if err != nil {
		return Landed{}, err
	}
	if o.KeepRounds {
		landing.Merge = r.head
	}
	landed := Landed{Branch: onto, Moved: moved}
	if o.PR {
		return r.propose(ctx, landing, base, landed)
	}
	landed.Commit, err = r.commitOn(onto, base, landing)
	return landed, err
}

// landing merges the run's work with base, in memory.
func (r Run) landing(base git.Hash, onto string) (landing git.Landing, moved bool, err error) {
	repo := r.repo.git
	var fork git.Hash
	if base != "" {
		if fork, err = repo.MergeBase(base, r.head); err != nil {
			return landing, false, err
		}
	}
	forkTree, forkErr := repo.TreeOf(fork)
	work, workErr := repo.TreeOf(r.head)
	landing.From, err = repo.TreeOf(base)
	if err := errors.Join(err, forkErr, workErr); err != nil {
		return landing, false, err
	}
	// The handoff goes back to what the base had, and a goal file that it lacked stays off it.
	runFiles := map[string]git.Entry{}
	for _, name := range []string{r.Origin.Handoff, r.Origin.Goal} {
		if was, err := repo.Find(forkTree, name); err != nil {
			return landing, false, err
		} else if name == r.Origin.Handoff || name != "" && was.Hash == "" {
			runFiles[name] = was
		}
	}
	if landing.To, err = repo.Edit(work, runFiles); err != nil {
		return landing, false, err
	}
	if moved = fork != base; moved {
		theirs, err := repo.WriteCommit(landing.To, fork, "The run's work\n")
		if err != nil {
			return landing, false, err
		}
		var conflicts []string
		if landing.To, conflicts, err = repo.Merge(base, theirs); err != nil {
			return landing, false, err
		}
		if len(conflicts) > 0 {
			return landing, false, Refuse(fmt.Errorf("%s has moved and conflicts with the run in %s; nothing was changed.\nOn %s, run `git merge %[1]s`, resolve and commit, then land again", onto, text.List(conflicts, 5), r.Branch()))
		}
	}
	if landing.To == landing.From {
		return landing, false, Refuse(fmt.Errorf("%s has all of run %s's work already", onto, r.Run))
	}
	last, err := r.RecordOf(r.Totals.Rounds)
	landing.Message = landingMessage(last)
	return landing, moved, err
}

func landingMessage(r ledger.Record) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\nReached by ralph in %s: %s.\n", text.Line(strings.TrimSuffix(r.Origin.Title, "."), 72), Plural(r.Totals.Rounds, "round"), r.Reason)
	if v := r.Verdict; v != nil {
		fmt.Fprintf(&b, "\nThe verdict: %s\n\n", v.Reason)
		for _, c := range v.Criteria {
			fmt.Fprintf(&b, "- [x] %s\n  Evidence: %s\n", cmp.Or(c.Text, fmt.Sprintf("Criterion %d", c.ID)), c.Evidence)
		}
	}
	if len(r.Checks) > 0 {
		b.WriteString("\nChecks:\n")
	}
	for _, check := range r.Checks {
		fmt.Fprintf(&b, "- %s\n", verify.Describe(check))
	}
	return b.String()
}
