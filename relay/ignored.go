package relay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/relay/internal/git"
)

// vault is the folder for copies of ignored files, and for what is moved out of the work tree.
func (l *loop) vault() string {
	if l.visiting {
		return filepath.Join(l.repo.Common, "ralph", "moved") // a visit's own store does not outlast it
	}
	return l.store.Path("ignored")
}

// guardIgnored notes the ignored paths, so that none is ever committed, copies
// the small and the protected files among them, and learns the secrets in any .env.
func (l *loop) guardIgnored(ignored []string) (err error) {
	files := slices.Clone(ignored)
	for _, name := range ignored {
		if l.tree.Ignored[name] = true; !strings.HasSuffix(name, "/") || !l.protects(name+"x") {
			continue
		}
		_ = fs.WalkDir(os.DirFS(l.repo.Root), path.Clean(name), func(file string, _ fs.DirEntry, _ error) error {
			files = append(files, file)
			return nil
		})
	}
	if l.memory.Vault, err = l.tree.FillVault(l.vault(), files); err != nil {
		return err
	}
	return l.learnSecrets(files...)
}

// reviewIgnored puts back the protected ignored files that have changed, and says once where the others' copies are.
func (l *loop) reviewIgnored() error {
	told := 0
	for _, name := range l.tree.Touched(l.memory.Vault) {
		kept, how := l.memory.Vault[name], "changed"
		if _, err := os.Lstat(l.repo.Path(name)); err != nil {
			how = "deleted"
		}
		if !l.protects(name) && l.repo.Path(name) != l.memory.GoalFile {
			if delete(l.memory.Vault, name); told < 5 {
				l.notice(fmt.Sprintf("the ignored file %s was %s; a copy is at %s", name, how, kept.Path))
			} else {
				l.notice("more ignored files were changed or deleted; copies are under " + l.vault())
			}
			told++
			continue
		}
		if how == "changed" {
			if err := l.displace(name, "it is protected and had been changed"); err != nil {
				return err
			}
		}
		if err := l.tree.PutBack(name, kept); err != nil {
			return err
		}
		l.tell("the protected file " + name + " was " + how + ", and has been put back")
	}
	return nil
}

// holdIgnored keeps what is ignored now out of commits, if going back to tree would undo a rule.
func (l *loop) holdIgnored(tree git.Hash) error {
	changes, err := l.repo.Diff(l.next.Tried, tree)
	if err != nil || !slices.ContainsFunc(changes, func(c git.Change) bool { return path.Base(c.Path) == ".gitignore" }) {
		return err
	}
	ignored, err := l.newlyIgnored()
	for _, name := range ignored {
		l.tree.Ignored[name] = true
	}
	return errors.Join(err, l.store.Remember(l.memory))
}

// newlyIgnored lists what has come to be ignored during the run: the checks see it, and no commit has it.
func (l *loop) newlyIgnored() ([]string, error) {
	if l.visiting {
		return nil, nil
	}
	status, err := l.tree.Scan()
	return slices.DeleteFunc(status.Ignored, l.tree.WasIgnored), err
}
