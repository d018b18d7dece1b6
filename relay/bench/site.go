package bench

import (
	"context"
	_ "embed" // Codex's settings
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ralph/relay/bench/workload"
	"ralph/relay/internal/proc"
)

//go:embed files/codex.toml
var codexConfig string

// commands are the programs that the job, the shell loop and the harnesses run.
// They are linked one by one, so that no agent installed beside them is on an arm's PATH.
var commands = strings.Fields("awk bash cat env git grep head ls sed sh tail uname wc")

// site is where one arm works: a repository, a HOME and a PATH of its own.
type site struct {
	dir, ralph string
	job        *workload.Job
	prompts    Prompts
	box        proc.Box
}

func (c Cost) newSite(ctx context.Context, arm Arm, dir, url string) (*site, error) {
	s := &site{dir: dir, ralph: c.Ralph, job: c.Job, prompts: c.Prompts}
	path := filepath.Join(dir, "bin")
	if arm.CLI != "" {
		path += string(filepath.ListSeparator) + filepath.Join(c.Agents, "bin")
	}
	s.box = proc.Box{Open: true, Env: []string{
		"PATH=" + path, "HOME=" + filepath.Join(dir, "home"), "TMPDIR=" + filepath.Join(dir, "tmp"), "SHELL=" + filepath.Join(dir, "bin/bash"),
		"OPENAI_API_KEY=dummy", "OPENAI_BASE_URL=" + url + "/v1", "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + url,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_TMPDIR=" + filepath.Join(dir, "tmp"),
	}}
	err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "bin"), 0o755), os.MkdirAll(filepath.Join(dir, "tmp"), 0o755),
		s.write("home/.gitconfig", "[user]\nname = bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n"),
		s.write("home/.codex/config.toml", fmt.Sprintf(codexConfig, url)),
		c.Job.Write(s.repo()),
	)
	for _, name := range commands {
		program, findErr := proc.Find(name)
		err = errors.Join(err, findErr, os.Symlink(program, filepath.Join(dir, "bin", name)))
	}
	if err != nil {
		return nil, fmt.Errorf("prepare %s: %w", dir, err)
	}
	return s, s.run(ctx, "sh", "-c", "git init -q && git add -A && git commit -qm 'Start the library'")
}

func (s *site) repo() string { return filepath.Join(s.dir, "repo") }

func (s *site) write(name, text string) error {
	file := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(text), 0o644)
}

func (s *site) run(ctx context.Context, args ...string) error {
	return s.start(ctx, proc.Cmd{Args: args})
}

// start runs a command in the repository to its end, and fails with the end of its output unless it succeeds.
func (s *site) start(ctx context.Context, c proc.Cmd) error {
	log, err := os.Create(filepath.Join(s.dir, "output.txt"))
	if err != nil {
		return err
	}
	defer log.Close()
	name := filepath.Base(c.Args[0])
	// env finds the program on the site's PATH, where Run would look on ours.
	c.Args = append([]string{filepath.Join(s.dir, "bin/env")}, c.Args...)
	c.Dir, c.Keys, c.Stderr = s.repo(), true, log
	if c.Stdout == nil {
		c.Stdout = log
	}
	code, err := s.box.Run(ctx, c)
	if err != nil || code == 0 {
		return err
	}
	output, err := os.ReadFile(log.Name())
	return errors.Join(fmt.Errorf("%s exited with %d:\n%s", name, code, output[max(0, len(output)-2000):]), err)
}
