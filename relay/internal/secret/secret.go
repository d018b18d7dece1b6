// Package secret finds and masks the values of secret-looking environment
// variables, and private keys.
package secret

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	secretName = regexp.MustCompile(`(?i)(^|_)((API|ACCESS|SECRET|PRIVATE)?KEYS?|(AUTH|ACCESS)?TOKEN|SECRETS?|(PG)?PASS(WORD|WD|PHRASE)?|CREDENTIALS?|PAT)(_|$)`)
	// These say where a secret is or what it is called, and are not one.
	aboutSecret = regexp.MustCompile(`(?i)_(FILE|PATH|DIR|NAME|URL|HELPER|TYPE)$|^GIT_CONFIG_KEY_|PUBLIC`)
	// A short plain word, such as the password "postgres", is all over ordinary files.
	ordinary    = regexp.MustCompile(`^([a-z]{1,11}|\d{1,11}|[~.]?/[\w.-]+/[\w./ -]*)$`)
	urlPassword = regexp.MustCompile(`^\w[\w+.-]*://[^/:@\s]*:([^/@\s]+)@`)
	// Source code that only names the header has a quote after it, not a line break.
	keyStart = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\r?\n|\\n)`)
	wholeKey = regexp.MustCompile(keyStart.String() + `(?s:.*?-----END [A-Z0-9 ]*-----|[\w+/=\s]*)`)
)

const (
	shortest = 8
	keyHint  = "PRIVATE KEY"
)

type variable struct{ name, value string }

// Set is the secrets of one environment.
type Set struct{ variables []variable }

// From picks the secrets out of NAME=value pairs.
func From(env []string) Set {
	var s Set
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if m := urlPassword.FindStringSubmatch(value); m != nil {
			value = m[1]
		} else if !secretName.MatchString(name) || aboutSecret.MatchString(name) {
			continue
		}
		if value = strings.TrimSpace(value); len(value) >= shortest && !ordinary.MatchString(value) {
			s.variables = append(s.variables, variable{name, value})
		}
	}
	// Longest first, in case one secret holds another.
	slices.SortFunc(s.variables, func(a, b variable) int { return cmp.Compare(len(b.value), len(a.value)) })
	return s
}

// Mask replaces each secret in text with a label.
func (s Set) Mask(text string) string {
	for _, v := range s.variables {
		text = strings.ReplaceAll(text, v.value, "[masked $"+v.name+"]")
	}
	if strings.Contains(text, keyHint) {
		text = wholeKey.ReplaceAllLiteralString(text, "[masked private key]")
	}
	return text
}

const window = 256 << 10

var windows = sync.Pool{New: func() any { return new([window]byte) }} //nolint:forbidigo // sync.Pool's signature

// Find names each secret in r, such as "the value of $API_KEY", in bounded memory.
func (s Set) Find(r io.Reader) ([]string, error) {
	buf, _ := windows.Get().(*[window]byte)
	defer windows.Put(buf)
	overlap := 128
	if len(s.variables) > 0 {
		overlap = min(max(overlap, len(s.variables[0].value)), window/2)
	}
	var found []string
	for held := 0; ; {
		n, err := io.ReadFull(r, buf[held:])
		chunk := buf[:held+n]
		for _, v := range s.variables {
			if bytes.Contains(chunk, []byte(v.value)) {
				found = append(found, "the value of $"+v.name)
			}
		}
		if bytes.Contains(chunk, []byte(keyHint)) && keyStart.Match(chunk) {
			found = append(found, "a private key")
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			slices.Sort(found)
			return slices.Compact(found), nil
		}
		if err != nil {
			return nil, err
		}
		held = copy(buf[:], chunk[window-overlap:])
	}
}
