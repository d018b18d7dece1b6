package builtin

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ralph/relay/agent"
	"ralph/relay/agent/scripted"
)

func quoted(s string) string { return string(encode(s)) }

func editing(path, old, replacement string) scripted.Reply {
	return calling("edit", fmt.Sprintf(`{"path":%s,"old":%s,"new":%s}`, quoted(path), quoted(old), quoted(replacement)))
}

func writing(path, content string) scripted.Reply {
	return calling("write", fmt.Sprintf(`{"path":%s,"content":%s}`, quoted(path), quoted(content)))
}

func TestEditAndWrite(t *testing.T) {
	for name, c := range map[string]struct {
		before      string
		reply       scripted.Reply
		after, says string
	}{
		"replace":      {"a\nb\n", editing("f", "b", "c"), "a\nc\n", "ok"},
		"delete":       {"a\nb\n", editing("f", "a\n", ""), "b\n", "ok"},
		"CRLF":         {"a\r\nb\r\nc\r\n", editing("f", "a\nb", "x\ny\nz"), "x\r\ny\r\nz\r\nc\r\n", "ok"},
		"CRLF, a line": {"a\r\nb\r\n", editing("f", "a", "x\ny"), "x\r\ny\r\nb\r\n", "ok"},
		"mixed":        {"a\r\nb\nc\nd\n", editing("f", "a\nb", "x\ny"), "x\r\ny\nc\nd\n", "ok"},
		"Latin-1":      {"caf\xe9 a", editing("f", " a", " b"), "caf\xe9 b", "ok"},
		"absent":       {"a", editing("f", "b", "c"), "a", "does not occur"},
		"twice":        {"aaa", editing("f", "aa", "c"), "aaa", "more than once"},
		"no new":       {"a", calling("edit", `{"path":"f","old":"a"}`), "a", "do not fit edit"},
		"no content":   {"a", calling("write", `{"path":"f"}`), "a", "do not fit write"},
		"write CRLF":   {"a\r\n", writing("f", "x\ny\n"), "x\r\ny\r\n", "ok"},
		"write empty":  {"a", writing("f", ""), "", "ok"},
		"folder":       {"a", writing(".", "x"), "a", "not a regular file"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, agent.Options{}, c.reply)
			r.put("f", c.before)
			r.run()
			equal(t, "file", r.file("f"), c.after)
			has(t, r.texts(agent.Output)[0], c.says)
		})
	}
}

func TestWriteMakesFoldersAndKeepsModes(t *testing.T) {
	large := strings.Repeat("line\n", 40_000)
	r := newRig(t, agent.Options{}, writing("-a b/$c/d.txt", large), scripted.Reply{Shell: "echo 'echo 1' > s; chmod +x s"}, editing("s", "1", "2"), scripted.Reply{Shell: "./s"})
	r.run()
	equal(t, "written", r.file("-a b/$c/d.txt") == large, true)
	equal(t, "output", r.texts(agent.Output)[3], "2\n")
}

func TestEditingObeysTheShellsSandbox(t *testing.T) {
	outside := t.TempDir()
	kept := filepath.Join(outside, "kept")
	if err := os.WriteFile(kept, []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, agent.Options{},
		scripted.Reply{Shell: fmt.Sprintf("ln -s %s file; ln -s %s folder; touch %s/probe", kept, outside, outside)},
		writing(kept, "x"), writing("file", "x"), editing("file", "mine", "x"), writing("folder/new", "x"))
	r.run()
	if _, err := os.Stat(filepath.Join(outside, "probe")); err == nil {
		t.Skip("this system has no sandbox")
	}
	for _, output := range r.texts(agent.Output)[1:] {
		has(t, output, "was not written")
	}
	equal(t, "file", r.file("file"), "mine")
	equal(t, "new file", r.file("folder/new"), "")
}

func TestMalformedCallsAreAnswered(t *testing.T) {
	eachAPI(t, func(t *testing.T, opts agent.Options) {
		r := newRig(t, opts, calling("shell", `{"command": "ls`), calling("shell", `{"command":7}`), calling("browse", `{}`),
			calling("update_goal", `{"status":"paused"}`), calling("create_goal", `{"objective":"less"}`))
		equal(t, "final", r.run().Final, "done")
		outputs := r.texts(agent.Output)
		for i, want := range []string{"do not fit shell", "do not fit shell", "no tool named", "only the user", "refused"} {
			has(t, outputs[i], "error: ", want)
		}
		for _, m := range regexp.MustCompile(`"arguments":("(?:[^"\\]|\\.)*")`).FindAllStringSubmatch(r.lastBody(), -1) {
			var arguments string
			equal(t, "sent back as JSON: "+m[1], json.Unmarshal([]byte(m[1]), &arguments) == nil && isObject(arguments), true)
		}
	})
}

func TestShell(t *testing.T) {
	r := newRig(t, agent.Options{},
		scripted.Reply{Shell: `echo "[$OPENAI_API_KEY]"; printf '\033[31mred\033[0m \377' >&2; read line; exit 3`},
		calling("shell", `{"command":"sleep 600","timeout":"0.1"}`),
		scripted.Reply{Shell: "sleep 600 & echo $! > pid"},
		scripted.Reply{Shell: "kill -0 $(cat pid) && echo alive"})
	r.run()
	equal(t, "outputs", strings.Join(r.texts(agent.Output), "|"), "[]\nred \uFFFD\n[exit 3]|[killed after 100ms]|[exit 0]|alive\n")
	pid, err := strconv.Atoi(strings.TrimSpace(r.file("pid")))
	if err != nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("the background job %d outlived the call (%v)", pid, err)
	}
}

func TestLongOutputIsTrimmedButAFileIsReadWhole(t *testing.T) {
	source := strings.Repeat("a line of source code of an ordinary length\n", 1000)
	r := newRig(t, agent.Options{}, scripted.Reply{Shell: "cd . && cat big"}, scripted.Reply{Shell: "seq 5000; echo '--- FAIL: TestX'; seq 5002 9999; false"})
	r.put("big", source)
	r.run()
	read, run := r.texts(agent.Output)[0], r.texts(agent.Output)[1]
	equal(t, "read whole", read == source, true)
	equal(t, "trimmed", len(run) < runLimit, true)
	path := filepath.Join(r.req.Scratch, "output-1.txt")
	has(t, run, "1\n2\n", "539\n[… lines 540-9180 cut", path, "5001: --- FAIL: TestX", "…]\n9181\n", "9999\n[exit 1]")
	whole, _ := os.ReadFile(path)
	equal(t, "lines kept", strings.Count(string(whole), "\n"), 9999)
}

func TestOneReplysResultsShareALimit(t *testing.T) {
	r := newRig(t, agent.Options{}, scripted.Reply{Calls: slices.Repeat([]scripted.Call{{Name: "shell", Args: `{"command":"cat big"}`}}, 40)})
	r.put("big", strings.Repeat("line\n", 9000))
	r.run()
	outputs := r.texts(agent.Output)
	equal(t, "first", len(outputs[0]), 45_000)
	equal(t, "all", len(strings.Join(outputs, "")) < 500<<10, true)
}

func TestAHugeLineTakesLittleMemory(t *testing.T) {
	r := newRig(t, agent.Options{}, scripted.Reply{Shell: `head -c 300000000 /dev/zero | tr '\0' x`})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r.run()
	runtime.ReadMemStats(&after)
	if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 40 {
		t.Errorf("allocated %d MB in all", allocated)
	}
	equal(t, "request bounded", len(r.lastBody()) < 60<<10, true)
	info, err := os.Stat(filepath.Join(r.req.Scratch, "output-1.txt"))
	equal(t, "file capped", err == nil && info.Size() < spillLimit+100, true)
}
