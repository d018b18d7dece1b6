package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// input is a CLI's standard input, written without ever waiting for the CLI.
type input struct {
	lines  chan string
	closed bool
	rest   string
}

func newInput() *input { return &input{lines: make(chan string, 1024)} }

func (in *input) send(line string) {
	if in.closed {
		return
	}
	select {
	case in.lines <- line + "\n":
	default: // the CLI has stopped reading
	}
}

func (in *input) close() {
	if !in.closed {
		in.closed = true
		close(in.lines)
	}
}

func (in *input) Read(p []byte) (int, error) {
	if in.rest == "" {
		if in.rest = <-in.lines; in.rest == "" {
			return 0, io.EOF
		}
	}
	n := copy(p, in.rest)
	in.rest = in.rest[n:]
	return n, nil
}

// gate is a named pipe that a hook inside the CLI reads before each model
// request. An interrupt alone would race with that request, and mostly lose.
type gate struct{ pipe *os.File }

// open makes the pipe in dir and returns its path.
func (g *gate) open(dir string) (path string, err error) {
	path = filepath.Join(dir, "gate")
	_ = os.Remove(path) // left by an earlier attempt, or absent
	if err = syscall.Mkfifo(path, 0o600); err == nil {
		g.pipe, err = os.OpenFile(path, os.O_RDWR|syscall.O_NONBLOCK, 0)
	}
	return path, err
}

// answer lets one waiting hook go on, with a line to read.
func (g *gate) answer(line string) {
	if raw, err := g.pipe.SyscallConn(); err == nil {
		// One try: a full pipe has no reader.
		_ = raw.Write(func(fd uintptr) bool { _, _ = syscall.Write(int(fd), []byte(line+"\n")); return true })
	}
}

func (g *gate) close() {
	if g.pipe != nil {
		_ = g.pipe.Close()
		_ = os.Remove(g.pipe.Name())
	}
}

// ownKeys are the variables that a CLI can load from its own files, where ralph does not see them.
var ownKeys = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK",
	"CLAUDE_CODE_OAUTH_TOKEN", "GEMINI_API_KEY", "GOOGLE_API_KEY",
}

// hideKeys returns a setting for variable, which names a script that the CLI's
// shell sources before each command. The script unsets the providers' keys
// if the shell condition holds.
func (c *call) hideKeys(variable, condition string) (string, error) {
	script := ":\n"
	if own := c.req.Box.Getenv(variable); own != "" {
		script += ". " + shellQuote(own) + "\n"
	}
	if names := c.req.Box.Hidden(ownKeys...); len(names) > 0 {
		script += "if " + condition + "; then unset " + strings.Join(names, " ") + "; fi\n"
	}
	path := filepath.Join(c.req.Scratch, "hide-keys.sh")
	return variable + "=" + path, os.WriteFile(path, []byte(script), 0o600)
}

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
