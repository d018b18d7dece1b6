package live

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"ralph/relay/agent/scripted"
	"ralph/relay/budget"
)

// bin is the whole PATH of a test, so that no agent on this machine can be run.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "ralph-live-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	m.Run()
}

var install = sync.OnceValue(func() error {
	for name := range strings.FieldsSeq("bash cat git grep sed sh sleep stty tmux tr wc") {
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, name))
		}
		if err != nil {
			return err
		}
	}
	if out, err := exec.Command("go", "build", "-o", bin, "ralph/cmd/ralph").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
})

const goalFile = `---
checks: [{name: 行数, run: 'test $(wc -l < lines) -ge 3'}]
metric: {run: wc -l < lines, goal: max}
budget: {rounds: 9}
---
# 三行を書く 🎌

- [ ] ファイルには少なくとも三行があり、それぞれの行は前の行よりも長くなければならない
- [ ] Each line is a number
`

var roundLine = regexp.MustCompile(`Round (\d+) of at most`)

// worker adds a line each round, waits for the test to let that round end, and claims in the third.
func worker(req scripted.Request) scripted.Reply {
	round := roundLine.FindStringSubmatch(req.Last)
	usage := budget.Usage{Input: 900, Output: 100}
	switch {
	case strings.Contains(req.Last, "何をしている"):
		return scripted.Reply{Text: "It is counting \x1b]0;title\x07lines."}
	case round == nil:
		return scripted.Reply{Text: `{"met": true, "reason": "three lines", "criteria": [{"id": 1, "met": true, "evidence": "wc"}, {"id": 2, "met": true, "evidence": "cat"}]}`}
	case req.Step == 0:
		return scripted.Reply{Usage: usage, Shell: fmt.Sprintf("echo %s >> lines; until [ -e ../go%[1]s ]; do sleep 0.05; done # 幅の広い文字がここに続きます", round[1])}
	case round[1] == "3":
		return scripted.Reply{Usage: usage, Text: "<promise>COMPLETE</promise>"}
	}
	return scripted.Reply{Usage: usage, Text: "One more line. Steered: " + strconv.FormatBool(strings.Contains(req.Last, "偶数だけ"))}
}

// rig is a repository with a goal, a scripted model, and a tmux server of its own.
type rig struct {
	t   *testing.T
	dir string
	env []string
}

func newRig(t *testing.T, script func(scripted.Request) scripted.Reply) *rig {
	t.Helper()
	if _, err := exec.LookPath("tmux"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("tmux is not installed")
	}
	t.Parallel()
	r := &rig{t: t}
	r.must(install())
	server, err := scripted.Start(script)
	r.must(err)
	t.Cleanup(func() { server.Close() })
	r.dir, err = os.MkdirTemp("", "live") // a socket's path must be short
	r.must(err)
	r.env = []string{"PATH=" + bin, "HOME=" + r.dir, "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1", "OPENAI_API_KEY=sk-dummy-0123456789", "OPENAI_BASE_URL=" + server.URL + "/v1"}
	r.must(os.CopyFS(filepath.Join(r.dir, "repo"), fstest.MapFS{"GOAL.md": {Data: []byte(goalFile)}, "lines": {}}))
	r.sh("git init -q; git add -A; git -c user.name=Test -c user.email=test@example.com commit -qm initial")
	t.Cleanup(func() {
		_, _ = r.try("sh", "-c", "ralph pause --now; tmux -S ../tmux kill-server")
		_ = os.RemoveAll(r.dir)
	})
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) try(program string, args ...string) (string, error) {
	cmd := exec.Command(filepath.Join(bin, program), args...)
	cmd.Dir, cmd.Env = filepath.Join(r.dir, "repo"), r.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %q: %w: %s", program, args, err, out)
	}
	return string(out), err
}

func (r *rig) sh(command string) string {
	r.t.Helper()
	out, err := r.try("sh", "-c", command)
	r.must(err)
	return out
}

func (r *rig) tmux(args ...string) string {
	r.t.Helper()
	out, err := r.try("tmux", append([]string{"-u", "-f", "/dev/null", "-S", "../tmux"}, args...)...)
	r.must(err)
	return out
}

// release lets rounds end.
func (r *rig) release(rounds ...int) {
	for _, round := range rounds {
		r.sh(fmt.Sprint(": > ../go", round))
	}
}

// await waits until what read returns matches every pattern, and returns it.
func (r *rig) await(read func() string, patterns ...string) string {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		got := read()
		i := slices.IndexFunc(patterns, func(p string) bool { return !regexp.MustCompile("(?m)" + p).MatchString(got) })
		if i < 0 {
			return got
		}
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %q in:\n%s", patterns[i], got)
		}
	}
}

func (r *rig) awaitStatus(patterns ...string) {
	r.t.Helper()
	r.await(func() string { return r.sh("ralph status; ralph log; :") }, patterns...)
}

// pane is a terminal with an interactive shell in it.
type pane struct {
	*rig
	id string
}

const start = "ralph run --name wide --agent openai --model scripted --no-sandbox"

// open types a command into a new terminal. After it, the shell prints its exit code, and whether the terminal's modes are as before.
func (r *rig) open(width, height int, command string) pane {
	r.t.Helper()
	id := r.tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height), "bash", "--norc", "--noediting", "-i")
	p := pane{r, strings.TrimSpace(id)}
	p.enter(`PS1='% '; modes=$(stty -g); after() { echo "exit $?"; [ "$modes" = "$(stty -g)" ] && echo "modes" kept; }`)
	p.see(`^.*% ?$`)
	p.enter(command)
	return p
}

func (p pane) press(keys ...string) { p.tmux(append([]string{"send-keys", "-t", p.id}, keys...)...) }

func (p pane) enter(line string) {
	p.press("-l", line)
	p.press("Enter")
}

func (p pane) show(format string) string {
	return strings.TrimSpace(p.tmux("display-message", "-p", "-t", p.id, format))
}

// see waits for the screen, and saw for the screen and its scrollback.
func (p pane) see(patterns ...string) string {
	p.t.Helper()
	screen := p.await(func() string { return p.tmux("capture-pane", "-p", "-t", p.id) }, patterns...)
	p.t.Log("\n" + strings.TrimRight(screen, "\n"))
	return screen
}

func (p pane) saw(patterns ...string) string {
	p.t.Helper()
	return p.await(func() string { return p.tmux("capture-pane", "-p", "-J", "-S", "-", "-t", p.id) }, patterns...)
}

// ends waits for an exit code, and checks that the terminal is as it was and holds no piece of the panel.
func (p pane) ends(code int, patterns ...string) {
	p.t.Helper()
	all := p.saw(append(patterns, fmt.Sprintf("exit %d *$", code), "^modes kept")...)
	p.t.Log("\n" + strings.TrimRight(all, "\n"))
	if strings.ContainsAny(all, "─░") || strings.Contains(all, "s steer") {
		p.t.Errorf("the panel was left behind:\n%s", all)
	}
	if p.show("#{cursor_flag}") != "1" {
		p.t.Error("the cursor was left hidden")
	}
}

// signal signals the ralph that was started with recordPID in front.
func (r *rig) signal(s syscall.Signal) {
	r.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(r.sh("cat ../pid")))
	r.must(err)
	r.must(syscall.Kill(pid, s))
}

const recordPID = `sh -c 'echo $$ > ../pid; exec "$@"' - `
