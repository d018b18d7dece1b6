// Package worktree takes snapshots of a work tree and puts them back. It keeps
// out of a snapshot what must never be committed.
package worktree

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"time"

	"ralph/relay/internal/git"
	"ralph/relay/internal/secret"
)

// Tree is a work tree under ralph's watch.
type Tree struct {
	Repo    *git.Repo
	Secrets secret.Set
	// Handoff is the path of PROGRESS.md, which no snapshot holds.
	Handoff string
	// Ignored holds the paths that were ignored at the start, folders with a
	// slash. They stay out of snapshots even if the rule that named them goes.
	Ignored map[string]bool
	// Prepared holds the untracked files that setup made, which are not work.
	Prepared map[string]bool

	index git.Index
	// tree is the last snapshot, or "" if that is not known. The index holds it
	// and a handoff, once the pending files are added.
	tree    git.Hash
	pending []string
}

// Snapshot is the work tree's content at one moment.
type Snapshot struct {
	git.Status
	Tree     git.Hash
	Withheld []Withheld
}

// Load starts watching from the ordinary index, under a private one with the
// given name. It returns the tree that the user had staged.
func (t *Tree) Load(name string) (git.Hash, error) {
	t.index, t.pending = t.Repo.Index(filepath.Join(t.Repo.Dir, "ralph", name)), nil
	err := t.index.Load()
	if err == nil {
		err = t.readIndex()
	}
	return t.tree, err
}

// readIndex takes the index's content for the snapshot.
func (t *Tree) readIndex() (err error) {
	if t.tree, err = t.index.Tree(); err == nil {
		t.tree, err = t.withoutHandoff(t.tree)
	}
	return err
}

func (t *Tree) withoutHandoff(tree git.Hash) (git.Hash, error) {
	if handoff, err := t.Repo.Find(tree, t.Handoff); err != nil || handoff.Hash == "" {
		return tree, err
	}
	return t.Repo.Edit(tree, map[string]git.Entry{t.Handoff: {}})
}

// flush adds the pending files, and any more, to the index.
func (t *Tree) flush(more ...string) error {
	paths := slices.Concat(t.pending, more)
	t.pending = nil
	return t.index.Add(paths)
}

// Recover is Load after a crash, when the ordinary index is as the agent left it.
func (t *Tree) Recover(name string) error {
	if t.index, t.tree = t.Repo.Index(filepath.Join(t.Repo.Dir, "ralph", name)), ""; t.index.Reuse() {
		return nil
	}
	_, err := t.Load(name)
	return err
}

// Release deletes the private index.
func (t *Tree) Release() { t.index.Remove() }

// Scan looks at the work tree, ignored files included, and stores nothing.
func (t *Tree) Scan() (git.Status, error) { return t.scan(true) }

func (t *Tree) scan(ignored bool) (git.Status, error) {
	if err := t.flush(); err != nil {
		return git.Status{}, err
	}
	return t.index.Status(ignored)
}

// Snapshot stores the work tree's content.
func (t *Tree) Snapshot() (Snapshot, error) {
	// No commit has the last snapshot's tree, which lacks the handoff, so `git gc` may have pruned it.
	if t.tree != "" && !t.Repo.Loose(t.tree) {
		if err := errors.Join(t.flush(), t.readIndex()); err != nil {
			return Snapshot{}, err
		}
	}
	status, err := t.scan(false)
	if err != nil {
		return Snapshot{}, err
	}
	return t.Store(status)
}

// Store is Snapshot for a scan that was already made.
func (t *Tree) Store(status git.Status) (Snapshot, error) {
	s := Snapshot{Status: status}
	var add []git.File
	var drop []string
	moved := map[git.Hash]bool{}
	for _, f := range status.Files {
		if f.Deleted && f.Path != t.Handoff {
			drop, moved[f.Indexed] = append(drop, f.Path), true
		}
	}
	for _, f := range status.Files {
		if f.Deleted || t.isHandoff(f.Path) || f.Indexed == "" && t.Prepared[f.Path] {
			continue
		}
		if why := t.screen(f, moved); why != "" {
			s.Withheld = append(s.Withheld, Withheld{f.Path, why})
		} else {
			add, t.pending = append(add, f), append(t.pending, f.Path)
		}
	}
	if slices.ContainsFunc(slices.Concat(t.pending, drop), func(name string) bool { return path.Base(name) == ".gitattributes" }) {
		t.Repo.Close() // its helpers have read the old attributes
	}
	var err error
	// An index that is ahead of HEAD is read in full, which also mends any difference between it and the last snapshot.
	if status.Ahead || len(drop) > 0 || !t.storeFew(add) {
		t.tree = ""
		if err = errors.Join(t.index.Drop(drop), t.flush()); err == nil {
			err = t.readIndex()
		}
	}
	s.Tree = t.tree
	return s, err
}

// storeFew makes the snapshot of a few ordinary edits without writing the index,
// which is slow in a large repository and is written with the handoff anyway. It reports whether it could.
func (t *Tree) storeFew(files []git.File) bool {
	const few = 20
	if t.tree == "" || len(files) > few {
		return false
	}
	edits := map[string]git.Entry{}
	for _, f := range files {
		entry, err := t.Repo.StoreFile(f)
		if edits[f.Path] = entry; err != nil || entry.Hash == "" {
			return false
		}
	}
	tree, err := t.Repo.Edit(t.tree, edits)
	t.tree = tree
	return err == nil
}

// Restore changes the files from the last snapshot to tree. The caller has kept that snapshot.
func (t *Tree) Restore(tree git.Hash) error {
	if tree == t.tree {
		return nil
	}
	t.Repo.Close() // the attributes may be about to change
	if err := cmp.Or(t.flush(), t.index.Checkout(t.tree, tree)); err != nil {
		return err
	}
	t.tree = tree
	return nil
}

// Publish makes the ordinary index match the last snapshot and the handoff.
func (t *Tree) Publish() error {
	if err := t.flush(t.Handoff); err != nil {
		return err
	}
	t.AwaitIndex()
	return t.index.Publish()
}

// AwaitIndex gives a git that is writing the ordinary index a moment to finish.
// It returns the lock file if that is still there.
func (t *Tree) AwaitIndex() string {
	for range 20 {
		if t.Repo.IndexLock() == "" {
			return ""
		}
		time.Sleep(25 * time.Millisecond)
	}
	return t.Repo.IndexLock()
}

// Work returns a commit's tree without the handoff, as a snapshot would have it.
func (t *Tree) Work(commit git.Hash) (git.Hash, error) {
	tree, err := t.Repo.TreeOf(commit)
	if err != nil {
		return "", err
	}
	return t.withoutHandoff(tree)
}
