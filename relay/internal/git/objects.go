package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	gitfs "github.com/go-git/go-git/v5/storage/filesystem"
)

// Commit is a commit as ralph needs it.
type Commit struct {
	Hash, Tree Hash
	// Parent is the first parent, if there is one.
	Parent  Hash
	At      time.Time
	Message string
}

// reader reads objects for one operation. It is opened afresh each time, so a
// `git gc` between operations cannot leave it with a stale list of packs.
type reader struct {
	repo    *Repo
	objects *gitfs.ObjectStorage
}

// packIndexLimit keeps go-git, which loads every pack's index into memory, away from huge repositories.
const packIndexLimit = 4 << 20

func (r *Repo) reader() reader {
	dir := dotgit.NewWithOptions(osfs.New(r.Common), dotgit.Options{AlternatesFS: osfs.New("/")})
	return reader{r, gitfs.NewObjectStorageWithOptions(dir, cache.NewObjectLRU(2*cache.MiByte), gitfs.Options{LargeObjectThreshold: 1 << 20})}
}

// Loose reports whether an object is stored in a file of its own.
func (r *Repo) Loose(h Hash) bool {
	_, err := os.Stat(filepath.Join(r.Common, "objects", string(h[:2]), string(h[2:])))
	return err == nil
}

func (rd reader) cheap(h Hash) bool {
	if rd.repo.Loose(h) {
		return true
	}
	indexes, _ := filepath.Glob(filepath.Join(rd.repo.Common, "objects", "pack", "*.idx"))
	var size int64
	for _, index := range indexes {
		if info, err := os.Stat(index); err == nil {
			size += info.Size()
		}
	}
	return size <= packIndexLimit
}

// object leaves to the git program what go-git cannot find: a partial clone fetches it on demand.
func (rd reader) object(kind plumbing.ObjectType, h Hash) (plumbing.EncodedObject, error) {
	if !plumbing.IsHash(string(h)) {
		return nil, fmt.Errorf("read %s %q: not an object name", kind, h)
	}
	if rd.cheap(h) {
		if o, err := rd.objects.EncodedObject(kind, plumbing.NewHash(string(h))); err == nil {
			return o, nil
		}
	}
	o := &plumbing.MemoryObject{}
	o.SetType(kind)
	return o, rd.repo.git("cat-file", kind.String(), string(h)).to(o)
}

// Commit reads one commit.
func (r *Repo) Commit(h Hash) (Commit, error) {
	o, err := r.reader().object(plumbing.CommitObject, h)
	if err != nil {
		return Commit{}, err
	}
	var c object.Commit
	if err := c.Decode(o); err != nil {
		return Commit{}, fmt.Errorf("read commit %s: %w", h.Short(), err)
	}
	commit := Commit{Hash: h, Tree: Hash(c.TreeHash.String()), At: c.Committer.When, Message: c.Message}
	if len(c.ParentHashes) > 0 {
		commit.Parent = Hash(c.ParentHashes[0].String())
	}
	return commit, nil
}

// TreeOf returns a commit's tree, and the empty tree for no commit.
func (r *Repo) TreeOf(commit Hash) (Hash, error) {
	if commit == "" {
		return EmptyTree, nil
	}
	c, err := r.Commit(commit)
	return c.Tree, err
}

// Blob reads up to limit bytes of a blob.
func (r *Repo) Blob(h Hash, limit int64) ([]byte, error) {
	o, err := r.reader().object(plumbing.BlobObject, h)
	if err != nil {
		return nil, err
	}
	content, err := o.Reader()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, limit))
}

// File reads up to limit bytes of a file in a tree. It returns nil if there is no such file.
func (r *Repo) File(tree Hash, name string, limit int64) ([]byte, error) {
	entry, err := r.Find(tree, name)
	if err != nil || !entry.IsFile() {
		return nil, err
	}
	return r.Blob(entry.Hash, limit)
}

var errEnough = errors.New("enough")

// Walk calls visit with each commit along the first parents of revisions, newest first, until it returns false.
// The git program does this: over thousands of commits it is several times faster than go-git.
func (r *Repo) Walk(visit func(Commit) bool, revisions ...string) error {
	args := append([]string{"rev-list", "--first-parent", "--no-commit-header", "--encoding=UTF-8", "--format=%H %T %ct %P%n%B%x00"}, revisions...)
	w := &commitWriter{visit: visit}
	if err := r.git(append(args, "--")...).to(w); err != nil && !w.done {
		return err
	}
	return nil
}

type commitWriter struct {
	visit   func(Commit) bool
	pending []byte
	done    bool
}

func (w *commitWriter) Write(p []byte) (int, error) {
	for rest := p; ; {
		part, after, whole := bytes.Cut(rest, []byte{0})
		if w.pending = append(w.pending, part...); !whole {
			return len(p), nil
		}
		head, message, _ := strings.Cut(strings.TrimPrefix(string(w.pending), "\n"), "\n")
		fields := append(strings.Fields(head), "", "", "", "")
		seconds, _ := strconv.ParseInt(fields[2], 10, 64)
		hash := func(i int) Hash { return Hash(strings.Clone(fields[i])) }
		if w.done = !w.visit(Commit{hash(0), hash(1), hash(3), time.Unix(seconds, 0), message}); w.done {
			return 0, errEnough
		}
		w.pending, rest = w.pending[:0], after
	}
}

func (r *Repo) writeObject(kind string, content []byte) (Hash, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.staging == "" {
		// Git removes its own stale tmp_ files from here, should ralph be killed.
		f, err := os.CreateTemp(filepath.Join(r.Common, "objects"), "tmp_ralph_")
		if err != nil {
			return "", fmt.Errorf("write a %s: %w", kind, err)
		}
		r.staging = f.Name()
		_ = f.Close()
	}
	// Truncating to zero first would make ext4 flush the file to disk on close.
	f, err := os.OpenFile(r.staging, os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		_, err = f.Write(content)
		err = errors.Join(err, f.Truncate(int64(len(content))), f.Close())
	}
	if err != nil {
		return "", fmt.Errorf("write a %s: %w", kind, err)
	}
	h, err := r.ask(r.git("hash-object", "-w", "--no-filters", "-t", kind, "--stdin-paths"), r.staging+"\n", 1)
	return Hash(h), err
}

// WriteFile stores content as it is, with no filter, and returns its entry.
func (r *Repo) WriteFile(content string) (Entry, error) {
	h, err := r.writeObject("blob", []byte(content))
	return Entry{Mode: regular, Hash: h}, err
}

// WriteCommit stores an unsigned commit. An empty parent makes a root commit.
func (r *Repo) WriteCommit(tree, parent Hash, message string) (Hash, error) {
	var b bytes.Buffer
	fmt.Fprintf(&b, "tree %s\n", tree)
	if parent != "" {
		fmt.Fprintf(&b, "parent %s\n", parent)
	}
	now := time.Now()
	who, when := r.identity(), fmt.Sprintf("%d %s", now.Unix(), now.Format("-0700"))
	fmt.Fprintf(&b, "author %s %s\ncommitter %s %s\n\n%s", who[0], when, who[1], when, message)
	return r.writeObject("commit", b.Bytes())
}

const fallbackName, fallbackEmail = "ralph", "ralph@localhost"

// readIdentity returns the user's author and committer lines, or ralph's own where they have none.
func (r *Repo) readIdentity() [2]string {
	var who [2]string
	for i, name := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		who[i] = fallbackName + " <" + fallbackEmail + ">"
		if ident, err := r.git("var", name).line(); err == nil {
			who[i] = ident[:strings.LastIndexByte(ident, '>')+1]
		}
	}
	return who
}
