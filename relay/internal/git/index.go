package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Index is an index file of ralph's own over a work tree. Nothing that an agent
// stages, unstages or hides in the ordinary index affects it.
type Index struct {
	repo *Repo
	path string
}

// Index returns the private index at path, which is in the git directory.
func (r *Repo) Index(path string) Index { return Index{r, path} }

func (ix Index) git(args ...string) command {
	return ix.repo.git(args...).with("GIT_INDEX_FILE="+ix.path, "GIT_OPTIONAL_LOCKS=0")
}

// Reuse takes the index over from a process that died, and reports whether there was one.
func (ix Index) Reuse() bool {
	_ = os.Remove(ix.path + ".lock")
	_, err := os.Stat(ix.path)
	return err == nil
}

// Load starts from the ordinary index, for its record of which files are unchanged or sparse.
func (ix Index) Load() error {
	ix.Remove()
	if err := os.MkdirAll(filepath.Dir(ix.path), 0o700); err != nil {
		return err
	}
	if err := share(filepath.Join(ix.repo.Dir, "index"), ix.path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("copy git's index: %w", err)
	}
	return nil
}

// Remove deletes the private index.
func (ix Index) Remove() {
	_ = os.Remove(ix.path)
	_ = os.Remove(ix.path + ".lock")
}

// share makes dst a copy of the index src. Git only ever replaces an index, so
// a hard link is as good as a copy. Its time says which entries git may trust.
func share(src, dst string) error {
	if os.Link(src, dst) == nil {
		return nil
	}
	info, err := os.Stat(src)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(src)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(dst, content, 0o644), os.Chtimes(dst, info.ModTime(), info.ModTime()))
}

// Publish replaces the ordinary index with this one plus one file, if that is on disk.
func (ix Index) Publish(plus string) error {
	next := Index{ix.repo, ix.path + ".next"}
	next.Remove()
	if err := share(ix.path, next.path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("update git's index: %w", err)
	}
	if err := next.git("update-index", "--add", "--remove", "--replace", "--force-write-index", "--", plus).run(); err != nil {
		return err
	}
	return os.Rename(next.path, filepath.Join(ix.repo.Dir, "index"))
}

// Status is one scan of the work tree against the index.
type Status struct {
	Head Hash
	// Branch is "" on a detached HEAD.
	Branch  string
	Stashes int
	Files   []File
	Ignored []string
}

// File is a path whose content on disk differs from the index.
type File struct {
	// Path ends in a slash for a nested repository.
	Path string
	// Indexed is the index's version, or "" for a new file.
	Indexed Hash
	Deleted bool
	// Submodule marks one; Dirty says that it has uncommitted changes of its own.
	Submodule, Dirty bool
}

// Status scans the work tree. With ignored it also lists ignored files, and ignored folders with a slash.
func (ix Index) Status(ignored bool) (Status, error) {
	args := []string{"status", "--porcelain=v2", "-z", "--branch", "--show-stash", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=untracked"}
	if ignored {
		args = append(args, "--ignored=matching")
	}
	out, err := ix.git(args...).output()
	var s Status
	for _, line := range splitNUL(out) {
		kind, rest, _ := strings.Cut(line, " ")
		switch kind {
		case "#":
			s.readHeader(rest)
		case "?":
			s.Files = append(s.Files, File{Path: rest})
		case "!":
			s.Ignored = append(s.Ignored, rest)
		case "1":
			// The fields are XY, submodule state, three modes, HEAD's hash, the index's, and the path.
			if f := strings.SplitN(rest, " ", 8); len(f) == 8 && f[0][1] != '.' {
				file := File{Path: f[7], Deleted: f[0][1] == 'D', Submodule: f[4] == "160000", Dirty: f[1][2] == 'M'}
				if strings.Trim(f[6], "0") != "" {
					file.Indexed = Hash(f[6])
				}
				s.Files = append(s.Files, file)
			}
		}
	}
	return s, err
}

func (s *Status) readHeader(header string) {
	switch key, value, _ := strings.Cut(header, " "); {
	case key == "branch.oid" && value != "(initial)":
		s.Head = Hash(value)
	case key == "branch.head" && value != "(detached)":
		s.Branch = value
	case key == "stash":
		s.Stashes, _ = strconv.Atoi(value)
	}
}

// Add stores the files at paths, through the repository's filters.
func (ix Index) Add(paths []string) error { return ix.update(paths, "--add", "--remove", "--replace") }

// Drop takes paths out of the index.
func (ix Index) Drop(paths []string) error { return ix.update(paths, "--force-remove") }

func (ix Index) update(paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	return ix.git(append(append([]string{"update-index"}, flags...), "-z", "--stdin")...).input(strings.Join(paths, "\x00") + "\x00").run()
}

// Tree stores the index as a tree.
func (ix Index) Tree() (Hash, error) {
	out, err := ix.git("write-tree").line()
	return Hash(out), err
}

// Checkout moves the index and the files from one tree to another. It fails,
// changing nothing, rather than overwrite a file that is in neither.
func (ix Index) Checkout(from, to Hash) error {
	if _, _, err := ix.git("update-index", "-q", "--ignore-submodules", "--refresh").answer(); err != nil {
		return err
	}
	return ix.git("read-tree", "-m", "-u", "--no-recurse-submodules", string(from), string(to)).run()
}

// HashFile returns the hash that a file on disk would get, and stores nothing.
func (r *Repo) HashFile(name string) (Hash, error) {
	out, err := r.git("hash-object", "--", name).line()
	return Hash(out), err
}

// Size returns an object's size in bytes.
func (r *Repo) Size(h Hash) (int64, error) {
	out, err := r.git("cat-file", "-s", string(h)).line()
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(out, 10, 64)
}

// InLFS reports whether Git LFS stores a path's content.
func (r *Repo) InLFS(name string) bool {
	out, _ := r.git("check-attr", "filter", "--", name).line()
	return strings.HasSuffix(out, ": filter: lfs") && r.Config("filter.lfs.clean") != ""
}

// CanTrack reports whether a path is tracked or could be: not ignored, and not in a submodule or the git directory.
func (r *Repo) CanTrack(name string) bool {
	c := r.git("check-ignore", "--quiet", "--", name)
	c.Args[1] = "--no-pager" // in place of --literal-pathspecs, which check-ignore refuses
	_, ignored, err := c.answer()
	return err == nil && !ignored && !strings.HasPrefix(name, ".git/")
}
