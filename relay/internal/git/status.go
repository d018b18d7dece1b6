package git

import (
	"strconv"
	"strings"
)

// Status is one scan of the work tree against the index.
type Status struct {
	Head Hash
	// Branch is "" on a detached HEAD.
	Branch  string
	Stashes int
	Files   []File
	// Ahead says that the index differs from HEAD.
	Ahead   bool
	Ignored []string
}

// File is a path whose content on disk differs from the index.
type File struct {
	// Path ends in a slash for a nested repository.
	Path string
	// Indexed is the index's version, or "" for a new file.
	Indexed Hash
	Deleted bool
	// Mode is the index's, if it is an ordinary file there and has kept its mode.
	Mode uint32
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
			f := strings.SplitN(rest, " ", 8)
			if s.Ahead = s.Ahead || rest[0] != '.'; len(f) == 8 && f[0][1] != '.' {
				file := File{Path: f[7], Deleted: f[0][1] == 'D', Submodule: f[4] == "160000", Dirty: f[1][2] == 'M'}
				if strings.Trim(f[6], "0") != "" {
					file.Indexed = Hash(f[6])
				}
				if mode, err := strconv.ParseUint(f[3], 8, 32); err == nil && f[3] == f[4] && strings.HasPrefix(f[3], "100") {
					file.Mode = uint32(mode)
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
