package relay

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/progress"
	"ralph/relay/internal/git"
	"ralph/relay/internal/text"
	"ralph/relay/internal/worktree"
	"ralph/relay/ledger"
)

// collect turns what the agent left in the work tree into the round's tree.
func (l *loop) collect(t *turn) error {
	last, notes := l.next.Tree, l.notes
	snap, err := l.snapshot()
	if err != nil {
		return err
	}
	page, hasPage := l.tree.ReadHandoff()
	if hasPage {
		l.notes = l.secrets.Mask(progress.Notes(page, l.page))
	}
	work := snap.Tree
	if snap.Head != l.parent || snap.Branch != l.next.Branch() {
		if work, err = l.rejoin(snap, hasPage && progress.SameFacts(page, l.page), t.began); err != nil {
			return err
		}
		if !strings.Contains(l.notes, notes) && work != snap.Tree {
			l.notes = strings.TrimSpace(notes + "\n\n" + l.notes)
		}
	}
	t.touched = work != last || l.notes != notes || !slices.Equal(snap.Withheld, l.withheld)
	// Words alone do not make a round less idle, and notes edited in the file stand.
	if said, closing := progress.CutNotes(t.Final); closing != "" && l.notes == notes {
		l.notes, l.next.Said = text.Clip(closing, 4*maxNotes), text.Clip(said, maxSaid)
		if err := l.tree.WriteHandoff(progress.WithNotes(l.page, l.notes)); err != nil {
			return err
		}
	}
	changes, err := l.repo.Diff(last, work)
	if err != nil {
		return err
	}
	if work, changes, err = l.protect(work, changes); err != nil {
		return err
	}
	if err := l.restore(snap, work); err != nil {
		return err
	}
	l.withhold(snap.Withheld)
	l.describe(changes)
	if t.changed = work != last; t.changed {
		l.next.Tree, l.next.Checks = work, nil
	}
	return nil
}

// snapshot stores the work tree, after ending what was left half done and noting what went missing.
func (l *loop) snapshot() (worktree.Snapshot, error) {
	if op := l.repo.Unfinished(); op != "" && !l.visiting {
		if err := l.repo.Quit(op); err != nil {
			return worktree.Snapshot{}, err
		}
		l.tell("a git " + op + " was left half done; ralph ended it and kept the files as they were")
	}
	if gone := l.tree.Gone(l.memory.Vault); len(gone) > 0 {
		names := slices.Sorted(maps.Keys(gone))
		for _, name := range names[:min(len(names), 5)] {
			l.notice(fmt.Sprintf("the ignored file %s was deleted; a copy is at %s", name, gone[name]))
		}
		if len(names) > 5 {
			l.notice(fmt.Sprintf("%d more ignored files were deleted; copies are under %s", len(names)-5, l.store.Path("ignored")))
		}
	}
	snap, err := l.tree.Snapshot()
	if err == nil && snap.Stashes > l.stashes {
		var stash git.Hash
		if stash, err = l.repo.Resolve("refs/stash"); err == nil {
			var ref string
			ref, err = l.keep(ledger.Stash, stash, nil)
			l.tell("work was stashed and is not in this round; it is kept: git stash apply " + ref)
		}
	}
	l.stashes = snap.Stashes
	return snap, err
}

// restore makes the files match tree, and puts HEAD back on the run's branch.
func (l *loop) restore(snap worktree.Snapshot, tree git.Hash) error {
	if err := l.tree.Restore(tree); err != nil || l.visiting || snap.Branch == l.next.Branch() && snap.Head == l.parent {
		return err
	}
	if err := l.tree.WriteHandoff(progress.WithNotes(l.page, l.notes)); err != nil {
		return err
	}
	if err := l.repo.MoveRef(git.Heads+l.next.Branch(), l.parent, ""); err != nil || snap.Branch == l.next.Branch() {
		return err
	}
	return l.repo.SetBranch(l.next.Branch())
}

// rejoin returns the round's tree when HEAD has moved. Where the files went
// back to an earlier state or to another branch, the agent's changes are merged
// into the run's work, which they must not undo.
func (l *loop) rejoin(snap worktree.Snapshot, sameFacts bool, began time.Time) (git.Hash, error) {
	if err := l.fold(snap.Head, began); err != nil {
		return "", err
	}
	if snap.Branch != l.next.Branch() {
		l.tell("HEAD had left " + l.next.Branch() + "; ralph put it back. Stay on this branch")
	}
	branch, err := l.repo.Resolve(git.Heads + l.next.Branch())
	if err != nil {
		return "", err
	}
	if held, err := l.repo.Descends(snap.Head, branch); branch != "" && branch != l.parent && err == nil && !held {
		ref, err := l.keep(ledger.OffBranch, branch, nil)
		if err != nil {
			return "", err
		}
		l.tell("commits were left behind on the branch and are not in this round; they are kept: git log " + ref)
	}
	onLine, err := l.repo.Descends(snap.Head, l.parent)
	if err != nil || onLine || sameFacts {
		return snap.Tree, err
	}
	theirs, err := l.repo.WriteCommit(snap.Tree, snap.Head, "Work done off the run's branch\n")
	if err != nil {
		return "", err
	}
	ref, err := l.keep(ledger.OffBranch, theirs, nil)
	if err != nil {
		return "", err
	}
	merged, conflicts, err := l.repo.Merge(l.parent, theirs)
	if err != nil {
		return "", err
	}
	ours := map[string]git.Entry{l.tree.Handoff: {}}
	conflicts = slices.DeleteFunc(conflicts, func(name string) bool { return name == l.tree.Handoff })
	for _, name := range conflicts {
		if ours[name], err = l.repo.Find(l.next.Tree, name); err != nil {
			return "", err
		}
	}
	message := "the files had been taken off the run's history, so ralph brought the earlier rounds' work back"
	if len(conflicts) > 0 {
		message += "; changes to " + text.List(conflicts, 5) + " conflicted with it and were set aside"
	}
	l.tell(message + " (as they were: git show " + ref + ")")
	return l.repo.Edit(merged, ours)
}

// fold keeps the messages of the commits that the agent made.
func (l *loop) fold(head git.Hash, began time.Time) error {
	if head == "" {
		return nil
	}
	var messages []string
	err := l.repo.Walk(func(c git.Commit) bool {
		if !c.At.Before(began.Truncate(time.Second)) {
			messages = append(messages, text.Clip(strings.TrimSpace(l.secrets.Mask(text.Clean(c.Message))), 2000))
		}
		return true
	}, "--max-count=200", string(head), "^"+string(l.parent))
	slices.Reverse(messages)
	l.next.Folded = text.Clip(strings.Join(messages, "\n\n"), 16<<10)
	return err
}

// protect takes changes to protected paths out of a tree.
func (l *loop) protect(work git.Hash, changes []git.Change) (git.Hash, []git.Change, error) {
	undo := map[string]git.Entry{}
	for _, c := range changes {
		if c.Path == l.next.Origin.Goal || l.next.Settings.Protects(l.fromDir(c.Path)) {
			undo[c.Path] = c.From
		}
	}
	if len(undo) == 0 {
		return work, changes, nil
	}
	paths := slices.Sorted(maps.Keys(undo))
	ref, err := l.setAside(ledger.Protected, work, paths)
	if err != nil {
		return "", nil, err
	}
	l.tell(fmt.Sprintf("changes to protected paths were set aside: %s (git show %s)", text.List(paths, 5), ref))
	if work, err = l.repo.Edit(work, undo); err != nil {
		return "", nil, err
	}
	changes, err = l.repo.Diff(l.next.Tree, work)
	return work, changes, err
}

// withhold reports the files that stay out of the commit.
func (l *loop) withhold(files []worktree.Withheld) {
	for i, f := range files {
		if i == 5 {
			l.tell(fmt.Sprintf("%d more files are not committed", len(files)-i))
			break
		}
		l.tell(fmt.Sprintf("%s is on disk but not committed: it %s. The run cannot complete until it is fixed, ignored or removed", f.Path, f.Why))
	}
	l.withheld = files
}

// setAside keeps a tree under a ref, as a commit whose diff is against the run's tip.
func (l *loop) setAside(why ledger.Why, tree git.Hash, paths []string) (string, error) {
	base, err := l.repo.TreeOf(l.parent)
	if err != nil {
		return "", err
	}
	handoff, err := l.repo.Find(base, l.tree.Handoff)
	if err == nil {
		tree, err = l.repo.Edit(tree, map[string]git.Entry{l.tree.Handoff: handoff})
	}
	if err != nil {
		return "", err
	}
	commit, err := l.repo.WriteCommit(tree, l.parent, fmt.Sprintf("Set aside by ralph (%s)\n", why))
	if err != nil {
		return "", err
	}
	return l.keep(why, commit, paths)
}

func (l *loop) keep(why ledger.Why, commit git.Hash, paths []string) (string, error) {
	ref := fmt.Sprintf("refs/ralph/aside/%s/%d-%s-%s", l.next.Run, l.round, why, commit.Short())
	l.next.Aside = append(l.next.Aside, ledger.Aside{Ref: ref, Why: why, Files: l.shortList(paths)})
	return ref, l.repo.MoveRef(ref, commit, "")
}

// fromDir returns a path from the repository's root as it is seen from the run's folder.
func (l *loop) fromDir(name string) string {
	if l.next.Origin.Dir == "" {
		return name
	}
	relative, _ := filepath.Rel(l.next.Origin.Dir, name) // both are relative, so it cannot fail
	return relative
}
