package git

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"ralph/relay/internal/proc"
)

// Landing is an ordinary commit to be made on a work tree's HEAD.
type Landing struct {
	// From is HEAD's tree with the Held files as they are on disk, and To the commit's tree.
	From, To Hash
	Held     []string
	// Merge, if set, is a second parent.
	Merge   Hash
	Message string
}

// Commit makes the commit as the user would: hooks run, and it is signed if they
// sign. Uncommitted changes to other files stay. If it fails, the files are put back.
func (l Landing) Commit(r *Repo) (Hash, error) {
	if _, same, err := r.git("diff", "--cached", "--quiet").answer(); err != nil || !same {
		return "", cmp.Or(err, errors.New("there are staged changes in "+r.Root+"; commit or stash them"))
	}
	// Only where git knows of no user does ralph give its own name.
	var identity []string
	if strings.HasPrefix(r.identity()[1], fallbackName+" <"+fallbackEmail) {
		identity = []string{"GIT_AUTHOR_NAME=" + fallbackName, "GIT_AUTHOR_EMAIL=" + fallbackEmail, "GIT_COMMITTER_NAME=" + fallbackName, "GIT_COMMITTER_EMAIL=" + fallbackEmail}
	}
	var err error
	if l.Merge != "" {
		err = r.git("merge", "--quiet", "--strategy=ours", "--no-commit", "--no-ff", "--no-autostash", "--no-verify-signatures", string(l.Merge)).with(identity...).run()
	}
	index := r.OwnIndex()
	if err == nil {
		err = index.Add(l.Held)
	}
	if err == nil {
		err = index.Checkout(l.From, l.To)
	}
	if err == nil {
		commit := command{proc.Direct{Args: []string{"git", "commit", "--quiet", "--cleanup=whitespace", "--file=-"}, Dir: r.Root, Env: r.env, Attended: true}, "commit"}
		if err = commit.with(identity...).input(l.Message).run(); err == nil {
			return r.Resolve("HEAD")
		}
		err = fmt.Errorf("a hook or the signing refused the commit, so nothing has landed: %w", err)
		if undoErr := index.Checkout(l.To, l.From); undoErr != nil {
			return "", fmt.Errorf("%w\nA hook changed files, so the work is left staged in %s; finish with `git commit`", err, r.Root)
		}
	}
	return "", errors.Join(err, r.git("reset", "--quiet").run())
}
