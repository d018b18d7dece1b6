package git

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Excerpt is a text, or whole lines of it.
type Excerpt struct {
	Text string
	Cut  bool
}

// cutMark takes the place of the rest of a file's diff. Git starts its own remarks with a backslash too.
const cutMark = "\\ The rest of this file's diff is cut.\n"

// Patches returns many commits' diffs without one path, from one git process. Each is cut to
// about limit bytes, and one file takes at most half of what is left, so that it cannot hide the others.
func (r *Repo) Patches(commits []Hash, without string, limit int) (map[Hash]Excerpt, error) {
	c := r.git("diff-tree", "--stdin", "--always", "-p", "-M", "--no-color", "--no-ext-diff", "--root", "--", ":(top,literal,exclude)"+without)
	c.Args = slices.Replace(c.Args, 1, 2, "-c", "core.quotePath=false") // in place of --literal-pathspecs
	patches := make(map[Hash]Excerpt, len(commits))
	return patches, c.input(lines(commits, "")).read(func(out *bufio.Reader) error {
		var commit Hash
		var patch strings.Builder
		var room int // for the file at hand, and below zero once that is cut
		var cut bool
		for {
			line, whole, err := readLine(out)
			// Each line of a diff has a mark or a keyword in front, so a bare name starts the next commit.
			if len(commits) > 0 && string(line) == string(commits[0])+"\n" || err != nil {
				if patches[commit] = (Excerpt{patch.String(), cut}); errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				commit, commits, cut = commits[0], commits[1:], false
				patch.Reset()
				continue
			}
			header := bytes.HasPrefix(line, []byte("diff --git "))
			if header {
				room = (limit - patch.Len()) / 2
			}
			switch {
			case whole && len(line) <= room:
				room -= len(line)
				patch.Write(line)
			case room >= 0 && !header:
				patch.WriteString(cutMark)
				fallthrough
			default:
				room, cut = -1, true
			}
		}
	})
}

// readLine returns the next line, or passes over one that is too long for the buffer.
func readLine(in *bufio.Reader) (line []byte, whole bool, err error) {
	for whole = true; ; whole = false {
		if line, err = in.ReadSlice('\n'); !errors.Is(err, bufio.ErrBufferFull) {
			if !whole {
				line = nil
			}
			return line, whole, err
		}
	}
}

// Versions returns a file as each of many commits has it, cut to limit bytes, from one git process.
func (r *Repo) Versions(commits []Hash, name string, limit int) (map[Hash]Excerpt, error) {
	versions := make(map[Hash]Excerpt, len(commits))
	return versions, r.git("cat-file", "--batch=%(objectsize)", "--buffer").input(lines(commits, ":"+name)).read(func(out *bufio.Reader) error {
		for _, commit := range commits {
			header, err := out.ReadString('\n')
			if err != nil {
				return err
			}
			size, err := strconv.Atoi(strings.TrimSpace(header))
			if err != nil {
				continue // the commit has no such file
			}
			head := make([]byte, min(size, limit))
			if _, err := io.ReadFull(out, head); err != nil {
				return err
			}
			if _, err := out.Discard(size - len(head) + 1); err != nil {
				return err
			}
			if size > limit {
				head = head[:bytes.LastIndexByte(head, '\n')+1]
			}
			versions[commit] = Excerpt{string(head), size > limit}
		}
		return nil
	})
}

func lines(commits []Hash, suffix string) string {
	var b strings.Builder
	for _, commit := range commits {
		fmt.Fprintf(&b, "%s%s\n", commit, suffix)
	}
	return b.String()
}

// read runs the command while consume reads its output.
func (c command) read(consume func(*bufio.Reader) error) error {
	from, to := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- c.to(to)
		_ = to.Close()
	}()
	err := consume(bufio.NewReaderSize(from, 64<<10))
	_ = from.Close()
	return cmp.Or(<-ended, err)
}
