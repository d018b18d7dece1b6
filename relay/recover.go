package relay

import (
	"cmp"
	"fmt"
	"time"

	"ralph/relay/internal/git"
	"ralph/relay/ledger"
)

// catchUp records what has happened in the work tree since the last record.
func (l *loop) catchUp(run Run, source *Source) error {
	f := run.flight
	if f != nil && !f.Done {
		branch, err := l.repo.Branch()
		if err != nil {
			return err
		}
		run.current = branch == run.Branch()
		// A switch of branch after the agent had died was the user's, and so is what is there now.
		if !run.current && f.Round > 0 && f.Commit == "" && (f.Root != l.repo.Root || l.repo.Switched().After(f.Quiet)) {
			if err := l.recordEdits(run, source); err != nil {
				return err
			}
		}
		if err := l.recover(run); err != nil {
			return err
		}
		if run.head, err = l.repo.Resolve(git.Heads + run.Branch()); err != nil {
			return err
		}
	}
	if f != nil && l.history.Tip.Status.Final() {
		return nil // the supervisor died with only its tidying left to do
	}
	return l.recordEdits(run, source)
}

// recover finishes what a dead supervisor was doing.
func (l *loop) recover(run Run) error {
	f := run.flight
	if err := l.tree.Recover(indexName); err != nil {
		return err
	}
	l.repo.DropLocksUnder(asideRefs + run.Run)
	l.repo.DropRefLocks(run.Branch(), cmp.Or(f.Commit, f.Tip))
	if f.Commit != "" {
		if landed, err := l.repo.Descends(run.head, f.Commit); err != nil || landed && run.head != f.Commit {
			return err
		}
		if err := l.repo.MoveRef(git.Heads+run.Branch(), f.Commit, ""); err != nil || !run.current {
			return err
		}
		return l.tree.Publish()
	}
	l.meter.spent = f.Spend(true)
	if f.Round == 0 {
		return nil
	}
	// The journal stays as it is until the round is recorded, so a second crash changes nothing.
	var err error
	if l.meter.journal, err = l.store.Reopen(); err != nil {
		return err
	}
	if l.next.Tree, err = l.tree.Work(l.parent); err != nil {
		return err
	}
	l.round, l.next.Round = f.Round, f.Round
	l.notice(fmt.Sprintf("ralph died in round %d; its work so far is recorded", f.Round))
	t := &turn{reply: &reply{err: stop{status: ledger.Paused}}, began: run.tip.At.Add(-time.Second)}
	if err := l.collect(t); err != nil {
		return err
	}
	if err := l.dropLeftovers(f.Work); err != nil {
		return err
	}
	l.conclude(t, true)
	l.settle()
	return l.commit()
}

// dropLeftovers goes back to the agent's work, if the crash came while the checks or the judge ran.
func (l *loop) dropLeftovers(work git.Hash) error {
	last, err := l.tree.Work(l.parent)
	if err != nil || work == "" || work == l.next.Tree {
		return err
	}
	changes, err := l.repo.Diff(last, work)
	if err != nil {
		return nil // `git gc` has pruned it, so the files as they are must do
	}
	l.next.Tree, l.next.Subject = work, ""
	l.describe(changes)
	_, err = l.sweep(ledger.Leftovers, "the checks")
	return err
}
