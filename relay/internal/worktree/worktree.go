// Package worktree takes snapshots of a work tree and puts them back. It keeps
// out of a snapshot what must never be committed.
package worktree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ralph/relay/internal/git"
	"ralph/relay/internal/secret"
	"ralph/relay/internal/text"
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
	tree  git.Hash // what the index holds, or "" if not known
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
	t.index, t.tree = t.Repo.Index(filepath.Join(t.Repo.Dir, "ralph", name)), ""
	if err := t.index.Load(); err != nil {
		return "", err
	}
	if err := t.index.Drop([]string{t.Handoff}); err != nil {
		return "", err
	}
	var err error
	t.tree, err = t.index.Tree()
	return t.tree, err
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
func (t *Tree) Scan() (git.Status, error) { return t.index.Status(true) }

// Snapshot stores the work tree's content.
func (t *Tree) Snapshot() (Snapshot, error) {
	// No commit has the last snapshot's tree, which lacks the handoff, so `git gc` may have pruned it.
	if t.tree != "" && !t.Repo.Loose(t.tree) {
		if _, err := t.index.Tree(); err != nil {
			return Snapshot{}, err
		}
	}
	status, err := t.index.Status(false)
	if err != nil {
		return Snapshot{}, err
	}
	return t.Store(status)
}

// Store is Snapshot for a scan that was already made.
func (t *Tree) Store(status git.Status) (Snapshot, error) {
	s := Snapshot{Status: status}
	var add, drop []string
	moved := map[git.Hash]bool{}
	for _, f := range status.Files {
		if f.Deleted {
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
			add = append(add, f.Path)
		}
	}
	var err error
	if len(add)+len(drop) > 0 || t.tree == "" {
		t.tree = ""
		if err = errors.Join(t.index.Drop(drop), t.index.Add(add)); err == nil {
			t.tree, err = t.index.Tree()
		}
	}
	s.Tree = t.tree
	return s, err
}

// Restore changes the files from the last snapshot to tree. The caller has kept that snapshot.
func (t *Tree) Restore(tree git.Hash) error {
	if tree == t.tree {
		return nil
	}
	if err := t.index.Checkout(t.tree, tree); err != nil {
		return err
	}
	t.tree = tree
	return nil
}

// Publish makes the ordinary index match the last snapshot and the handoff.
func (t *Tree) Publish() error {
	t.AwaitIndex()
	return t.index.Publish(t.Handoff)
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
	return t.Repo.Edit(tree, map[string]git.Entry{t.Handoff: {}})
}

const (
	draftSuffix = ".ralph-draft"
	maxHandoff  = 1 << 20
)

func (t *Tree) isHandoff(path string) bool {
	return path == t.Handoff || path == t.Handoff+draftSuffix || strings.HasPrefix(path, t.Handoff+"/")
}

// ReadHandoff returns the handoff on disk as clean text, and false if there is none.
func (t *Tree) ReadHandoff() (string, bool) {
	path := t.Repo.Path(t.Handoff)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	f, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer f.Close()
	page := &text.Ends{Limit: maxHandoff}
	if _, err := io.Copy(page, f); err != nil {
		return "", false
	}
	return text.Clean(page.String()), true
}

// WriteHandoff replaces the handoff on disk in one step.
func (t *Tree) WriteHandoff(page string) error {
	path := t.Repo.Path(t.Handoff)
	_ = os.Remove(path + draftSuffix)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+draftSuffix, []byte(page), 0o644))
	if err == nil {
		err = os.Rename(path+draftSuffix, path)
	}
	if err != nil {
		_ = os.Remove(path + draftSuffix)
		return fmt.Errorf("write %s: %w", t.Handoff, err)
	}
	return nil
}
