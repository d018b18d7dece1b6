package builtin

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"ralph/relay/agent"
	"ralph/relay/agent/scripted"
	"ralph/relay/budget"
	"ralph/relay/internal/proc"
)

const testKey = "sk-dummy-0123456789"

// rig is an agent, a work tree and a server on loopback.
type rig struct {
	t      testing.TB
	agent  agent.Agent
	req    agent.Request
	server *httptest.Server
	events []agent.Event
	// onEvent sees each event as it is reported.
	onEvent func(agent.Event)

	mu    sync.Mutex
	asked []scripted.Request
}

// newRig serves the replies in order, and "done" after them.
func newRig(t testing.TB, opts agent.Options, replies ...scripted.Reply) *rig {
	r := &rig{t: t, agent: New(opts)}
	r.server = httptest.NewServer(scripted.Handler(func(req scripted.Request) scripted.Reply {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.asked = append(r.asked, req)
		if n := len(r.asked); n <= len(replies) {
			return replies[n-1]
		}
		return scripted.Reply{Text: "done"}
	}))
	t.Cleanup(r.server.Close)
	keepers, dir := &proc.Keepers{}, t.TempDir()
	t.Cleanup(keepers.Close)
	r.req = agent.Request{
		Role: agent.Work, Round: 1, Dir: dir, Stable: "RULES AND GOAL\n", Tail: "HANDOFF", CacheKey: "run-1",
		Scratch: t.TempDir(), Store: t.TempDir(),
		Box: proc.Box{
			Env:      []string{"PATH=/usr/bin:/bin", "OPENAI_BASE_URL=" + r.server.URL + "/v1", "OPENAI_API_KEY=" + testKey},
			Writable: []string{dir}, Keepers: keepers,
		},
		Report: func(e agent.Event) {
			r.events = append(r.events, e)
			if r.onEvent != nil {
				r.onEvent(e)
			}
		},
	}
	return r
}

// front lets a handler answer before the script, which it does by returning true.
func (r *rig) front(handle func(http.ResponseWriter, *http.Request) bool) {
	script := r.server.Config.Handler
	r.server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !handle(w, req) {
			script.ServeHTTP(w, req)
		}
	})
}

func (r *rig) run() agent.Result {
	r.t.Helper()
	result, err := r.agent.Run(context.Background(), r.req)
	if err != nil {
		r.t.Fatalf("Run: %v", err)
	}
	return result
}

func (r *rig) fail() (agent.Result, *agent.Failure) {
	r.t.Helper()
	result, err := r.agent.Run(context.Background(), r.req)
	failure, ok := errors.AsType[*agent.Failure](err)
	if !ok {
		r.t.Fatalf("Run = %+v, %v; want a failure", result, err)
	}
	return result, failure
}

// follow makes the next run continue a conversation.
func (r *rig) follow(result agent.Result, tail string) {
	r.req.Session, r.req.Stable, r.req.Tail = result.Session, "", tail
}

func (r *rig) requests() []scripted.Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.asked)
}

func (r *rig) lastBody() string {
	asked := r.requests()
	return string(asked[len(asked)-1].Body)
}

func (r *rig) texts(kind agent.EventKind) (texts []string) {
	for _, e := range r.events {
		if e.Kind == kind {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

func (r *rig) spent() (sum budget.Usage) {
	for _, e := range r.events {
		sum = sum.Add(e.Usage)
	}
	return sum
}

func (r *rig) put(name, content string) {
	r.t.Helper()
	if err := os.WriteFile(filepath.Join(r.req.Dir, name), []byte(content), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.req.Dir, name))
	return string(data)
}

func calling(name, args string) scripted.Reply {
	return scripted.Reply{Calls: []scripted.Call{{Name: name, Args: args}}}
}

func eachAPI(t *testing.T, test func(t *testing.T, opts agent.Options)) {
	for _, api := range []string{apiResponses, apiChat} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			test(t, agent.Options{API: api})
		})
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func has(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from %.3000q", want, got)
		}
	}
}

func lacks(t testing.TB, got string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if strings.Contains(got, s) {
			t.Errorf("%q is in %.3000q", s, got)
		}
	}
}
