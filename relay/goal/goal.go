// Package goal reads goal files: Markdown with optional front matter, or a prd.json.
package goal

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// MaxSize is the largest goal, in bytes.
const MaxSize = 1 << 20

// Placeholder is the title of a goal that `ralph init` wrote and nobody has filled in.
const Placeholder = "What should be true when the work is done?"

// Goal is a goal as ralph understood it.
type Goal struct {
	// Source is the whole file as UTF-8 with Unix line ends. Parsing it gives the same Goal.
	Source string
	// Body is what the agent is given: Markdown, without front matter.
	Body     string
	Title    string
	Criteria []string
	Settings Settings
	// Notices tell the user of anything that was ignored.
	Notices []string
}

// Parse reads a goal. The file's name decides only whether it must be JSON.
func Parse(name string, data []byte) (Goal, error) {
	if len(data) > MaxSize {
		return Goal{}, errors.New("the goal is over 1 MiB; move the detail to a file and name that file in the goal")
	}
	source, err := Decode(data)
	if err != nil {
		return Goal{}, err
	}
	g := Goal{Source: source}
	if strings.EqualFold(path.Ext(name), ".json") || looksLikePRD(source) {
		err = g.readPRD()
	} else {
		err = g.readMarkdown()
	}
	if err == nil && strings.TrimSpace(g.Body) == "" {
		err = errors.New("the goal is empty; write what done means, or start from `ralph init`")
	}
	return g, err
}

// Decode turns a file that a person saved into text with Unix line ends.
func Decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("the file is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(string(data)), nil
}

var (
	notSlug  = regexp.MustCompile(`[^a-z0-9]+`)
	accent   = regexp.MustCompile(`\p{Mn}`)
	fileName = regexp.MustCompile("[\\pL\\pN_./-]+\\.[A-Za-z][A-Za-z0-9]*|`[^`\n]+`")
	runName  = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*(\.[\pL\pN_-]+)*$`)
)

// Name proposes a run's name from the title, else from the file's name.
func (g Goal) Name(file string) string {
	for _, words := range []string{g.Title, strings.TrimSuffix(path.Base(file), path.Ext(file))} {
		plain := accent.ReplaceAllString(norm.NFD.String(strings.ToLower(words)), "")
		slug := strings.Trim(notSlug.ReplaceAllString(plain, "-"), "-")
		if len(slug) > 40 {
			slug = slug[:40]
			if cut := strings.LastIndexByte(slug, '-'); cut > 0 {
				slug = slug[:cut]
			}
		}
		if slug != "" {
			return slug
		}
	}
	return "goal"
}

// CheckName says why name cannot name a run, which makes it part of a branch and a folder.
func CheckName(name string) error {
	if !runName.MatchString(name) || len(name) > 100 || strings.HasSuffix(name, ".lock") {
		return fmt.Errorf("%q cannot name a run; use up to 100 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// Mentions lists what looks like a file's path in the goal, once each and at most 200.
func (g Goal) Mentions() []string {
	var paths []string
	seen := map[string]bool{}
	var scan func(string)
	scan = func(s string) {
		for _, match := range fileName.FindAllString(s, -1) {
			name := path.Clean(strings.Trim(match, "`"))
			if !seen[name] && len(paths) < 200 && len(name) < 256 {
				seen[name] = true
				paths = append(paths, name)
			}
			if match[0] == '`' {
				scan(strings.Trim(match, "`"))
			}
		}
	}
	scan(g.Body)
	return paths
}
