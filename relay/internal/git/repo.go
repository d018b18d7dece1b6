// Package git is ralph's access to a repository. go-git reads objects by hash;
// the git program does all writing and everything that involves a work tree.
package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ralph/relay/internal/proc"
)

// Hash is an object's name in hexadecimal. The zero Hash names nothing.
type Hash string

// EmptyTree is the tree with no entries, which every repository knows.
const EmptyTree Hash = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// Short abbreviates h for display.
func (h Hash) Short() string { return string(h[:min(len(h), 8)]) }

// Repo is one work tree of a repository. Close it to end its helper processes.
type Repo struct {
	// Root is the work tree, Dir its git directory, and Common the directory that
	// all work trees share. Prefix leads from Root to where the Repo was opened.
	Root, Dir, Common, Prefix string
	// Hold stays open in every git process, so a lock on it outlasts them all.
	Hold *os.File

	env      []string
	identity func() [2]string
	trees    treeCache

	mu      sync.Mutex
	dialogs map[string]*proc.Dialog
	staging string
}

// Open finds the repository that holds dir. Its errors give the user's next step.
func Open(dir string, env []string) (*Repo, error) {
	if _, err := proc.Find("git"); err != nil {
		return nil, errors.New("git is not on PATH; install git 2.38 or later")
	}
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	r := &Repo{Root: dir, env: append(env, "GIT_TERMINAL_PROMPT=0"), dialogs: map[string]*proc.Dialog{}}
	out, err := r.git("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format", "--show-prefix").output()
	fields := strings.Split(out, "\n")
	if err != nil || len(fields) < 5 {
		return nil, fmt.Errorf("%s is not in a git work tree; go to one, or run `git init` (%w)", dir, err)
	}
	if fields[3] != "sha1" {
		return nil, errors.New("this repository uses SHA-256 object names, which ralph cannot read; use a SHA-1 repository")
	}
	r.Root, r.Dir, r.Common, r.Prefix = fields[0], fields[1], fields[2], strings.TrimSuffix(fields[4], "/")
	r.identity = sync.OnceValue(r.readIdentity)
	return r, nil
}

// Version returns git's version, with an error if it is too old.
var Version = sync.OnceValues(func() (string, error) {
	out, err := (&Repo{}).git("version").line()
	var major, minor int
	if _, scanErr := fmt.Sscanf(out, "git version %d.%d", &major, &minor); scanErr == nil && major == 2 && minor < 38 {
		return out, fmt.Errorf("%s is too old; install git 2.38 or later", out)
	}
	return out, err
})

// Close ends the helper processes. The Repo starts new ones if it is used again.
func (r *Repo) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	var closing sync.WaitGroup
	for _, dialog := range r.dialogs {
		closing.Go(func() { _ = dialog.Close() }) // every answer has been checked already
	}
	closing.Wait()
	clear(r.dialogs)
	if r.staging != "" {
		_ = os.Remove(r.staging)
		r.staging = ""
	}
}

// Path returns the place on disk of a path from the repository's root.
func (r *Repo) Path(name string) string { return filepath.Join(r.Root, filepath.FromSlash(name)) }

// command is one use of the git program.
type command struct {
	proc.Direct
	name string
}

// git prepares a command that runs no hook and starts no background work, so it cannot hang unattended.
func (r *Repo) git(args ...string) command {
	quiet := []string{"git", "--literal-pathspecs", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.safecrlf=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	return command{proc.Direct{Args: append(quiet, args...), Dir: r.Root, Env: r.env, Hold: r.Hold}, args[0]}
}

func (c command) input(s string) command {
	c.Stdin = strings.NewReader(s)
	return c
}

func (c command) with(env ...string) command {
	c.Env = slices.Concat(c.Env, env)
	return c
}

func (c command) to(out io.Writer) error {
	if err := c.Run(out); err != nil {
		return fmt.Errorf("git %s: %w", c.name, err)
	}
	return nil
}

func (c command) run() error { return c.to(nil) }

func (c command) output() (string, error) {
	var out bytes.Buffer
	err := c.to(&out)
	return out.String(), err
}

func (c command) line() (string, error) {
	out, err := c.output()
	return strings.TrimSuffix(out, "\n"), err
}

// answer is line for a command that exits with 1 to say "none" or "no".
func (c command) answer() (string, bool, error) {
	out, err := c.line()
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == 1 {
		return out, false, nil
	}
	return out, err == nil, err
}

// ask puts a request to a git process that stays up between requests, which
// costs a fraction of starting one. The caller holds r.mu.
func (r *Repo) ask(c command, request string, lines int) (string, error) {
	key := strings.Join(c.Args, " ")
	dialog := r.dialogs[key]
	if dialog == nil {
		var err error
		if dialog, err = c.Start(); err != nil {
			return "", fmt.Errorf("git %s: %w", c.name, err)
		}
		r.dialogs[key] = dialog
	}
	reply, err := dialog.Ask(request, lines)
	if err != nil {
		delete(r.dialogs, key)
		return "", fmt.Errorf("git %s: %w", c.name, err)
	}
	return reply, nil
}

func splitNUL(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == 0 })
}
