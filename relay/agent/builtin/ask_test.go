package builtin

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ralph/relay/agent"
	"ralph/relay/agent/scripted"
	"ralph/relay/budget"
)

// refuse answers with an error each request whose path or body holds when.
func (r *rig) refuse(when string, status int, body string) *atomic.Int32 {
	var refused atomic.Int32
	r.front(func(w http.ResponseWriter, req *http.Request) bool {
		data, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(data))
		if !strings.Contains(req.URL.Path+string(data), when) {
			return false
		}
		refused.Add(1)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return true
	})
	return &refused
}

func TestErrorsAreToldApart(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
		kind   agent.FailureKind
		says   string
	}{
		"key":            {401, `{"error":{"message":"Incorrect API key provided: ` + testKey + `.","code":"invalid_api_key"}}`, agent.Fatal, "provided: [key]; check OPENAI_API_KEY"},
		"model":          {404, `{"error":{"message":"no such model","code":"model_not_found"}}`, agent.Fatal, "--model"},
		"wrong path":     {404, `404 page not found`, agent.Fatal, "ends in /v1"},
		"quota":          {429, `{"error":{"message":"x","type":"insufficient_quota","code":null}}`, agent.Quota, "insufficient_quota"},
		"credit":         {402, `{"error":{"message":"buy more","code":402}}`, agent.Quota, "buy more"},
		"rate limit":     {429, `{"error":{"message":"your quota: maximum context length is 5","code":"rate_limit_exceeded"}}`, agent.Transient, "429"},
		"gateway":        {502, "<html>\x1b[31mBad\nGateway</html>", agent.Transient, "<html>Bad Gateway"},
		"bad request":    {400, `{"detail":"rate limit and quota are not parameters"}`, agent.Crashed, "not parameters"},
		"OpenAI full":    {400, `{"error":{"message":"x","code":"context_length_exceeded"}}`, agent.Overflow, "400"},
		"llama.cpp full": {400, `{"error":{"code":400,"message":"x","type":"exceed_context_size_error","n_prompt_tokens":9000,"n_ctx":8192}}`, agent.Overflow, "400"},
		"vLLM full":      {400, `{"object":"error","message":"This model's maximum context length is 6048 tokens.","type":"BadRequestError","param":null,"code":400}`, agent.Overflow, "6048"},
		"Ollama full":    {400, `{"error":"prompt too long; exceeded max context length by 1234 tokens"}`, agent.Overflow, "too long"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, agent.Options{API: apiChat})
			refused := r.refuse("", c.status, c.body)
			_, failure := r.fail()
			equal(t, "kind", failure.Kind, c.kind)
			has(t, failure.Message, c.says)
			lacks(t, fmt.Sprint(failure, r.events), testKey)
			equal(t, "tried again", refused.Load() > 1, c.kind == agent.Transient)
			equal(t, "spend events", len(r.texts(agent.Spend)), int(refused.Load()))
			equal(t, "spend", r.spent(), budget.Usage{})
		})
	}
}

func TestQuotaGivesItsResetTime(t *testing.T) {
	eachAPI(t, func(t *testing.T, opts agent.Options) {
		reset := time.Now().Add(time.Hour).Truncate(time.Second)
		r := newRig(t, opts, scripted.Reply{Fault: scripted.QuotaUntil, ResetAt: reset}, scripted.Reply{Fault: scripted.Quota})
		_, failure := r.fail()
		equal(t, "kind", failure.Kind, agent.Quota)
		equal(t, "reset", failure.RetryAt.Sub(reset).Abs() < 5*time.Second, true)
		_, failure = r.fail()
		equal(t, "for good", failure.RetryAt.IsZero(), true)
	})
}

func TestALongRetryAfterIsLeftToTheLoop(t *testing.T) {
	r := newRig(t, agent.Options{})
	r.front(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	_, failure := r.fail()
	equal(t, "kind", failure.Kind, agent.Transient)
	equal(t, "wait", time.Until(failure.RetryAt) > 5*time.Minute, true)
	equal(t, "requests", len(r.texts(agent.Spend)), 1)
}

func TestACutOrSilentStreamIsTriedAgainAndMayHaveCost(t *testing.T) {
	eachAPI(t, func(t *testing.T, opts agent.Options) {
		r := newRig(t, opts, scripted.Reply{Fault: scripted.CutStream, Shell: "touch a"}, scripted.Reply{Fault: scripted.Hang})
		r.req.Box.Env = append(r.req.Box.Env, "RALPH_IDLE_TIMEOUT=2s")
		equal(t, "final", r.run().Final, "done")
		var unknown []bool
		for _, e := range r.events {
			if e.Kind == agent.Spend {
				unknown = append(unknown, e.Usage.Unknown)
			}
		}
		equal(t, "unknown", fmt.Sprint(unknown), "[true true false]")
		equal(t, "tools run", len(r.texts(agent.Tool)), 0)
		has(t, r.texts(agent.Notice)[1], "nothing came for 2s")
	})
}

func TestMissingUsageIsUnknown(t *testing.T) {
	eachAPI(t, func(t *testing.T, opts agent.Options) {
		r := newRig(t, opts, scripted.Reply{Text: "hi", NoUsage: true})
		r.run()
		equal(t, "spend", r.spent(), budget.Usage{Unknown: true})
	})
}

func TestNothingListening(t *testing.T) {
	r := newRig(t, agent.Options{}, scripted.Reply{Text: "hi", Usage: budget.Usage{Input: 1}})
	r.front(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Connection", "close")
		return false
	})
	r.run()
	r.server.Close()
	_, failure := r.fail()
	equal(t, "after it has answered", failure.Kind, agent.Transient)

	r.agent = New(agent.Options{})
	_, failure = r.fail()
	equal(t, "from the start", failure.Kind, agent.Fatal)
	has(t, failure.Message, "start the server")
	equal(t, "spend", r.spent(), budget.Usage{Input: 1})
}

func TestFallsBackToChatOnce(t *testing.T) {
	r := newRig(t, agent.Options{})
	r.req.Box.Env = append(r.req.Box.Env, "OPENAI_API_KEY=")
	refused := r.refuse("/v1/responses", http.StatusNotFound, "404 page not found")
	r.run()
	r.run()
	equal(t, "tries of Responses", refused.Load(), 1)
	equal(t, "wire", r.requests()[1].Wire, scripted.Chat)
	equal(t, "key", r.requests()[1].Header.Get("Authorization"), "")

	r.agent = New(agent.Options{API: apiResponses})
	_, failure := r.fail()
	equal(t, "with --api responses", failure.Kind, agent.Fatal)
}

func TestDropsWhatTheServerRefuses(t *testing.T) {
	for field, api := range map[string]string{
		"prompt_cache_breakpoint": apiResponses, "prompt_cache_key": apiResponses, "include": apiResponses,
		"stream_options": apiChat, "store": apiChat,
	} {
		r := newRig(t, agent.Options{API: api})
		refused := r.refuse(`"`+field+`"`, http.StatusBadRequest, `{"error":{"message":"Unknown parameter.","param":"`+field+`"}}`)
		r.run()
		r.run()
		equal(t, field+" sent", refused.Load(), 1)
	}
}

func TestARefusalWithAnotherCauseTeachesNothing(t *testing.T) {
	r := newRig(t, agent.Options{API: apiChat})
	r.refuse("HANDOFF", http.StatusBadRequest, `{"detail":[{"msg":"bad","input":{"stream_options":{},"store":false}}]}`)
	_, failure := r.fail()
	equal(t, "kind", failure.Kind, agent.Crashed)
	r.req.Tail = "OTHER"
	r.run()
	has(t, r.lastBody(), "stream_options", `"store"`)
}

func TestToolsInTextWhereTheServerRefusesThem(t *testing.T) {
	r := newRig(t, agent.Options{API: apiChat}, scripted.Reply{Text: `<tool_call>[{"name":"shell","arguments":{"command":"echo $((6*7))"}}]</tool_call>`})
	r.refuse(`"tools":`, http.StatusBadRequest, `{"error":{"message":"registry.ollama.ai/library/gemma:2b does not support tools"}}`)
	equal(t, "final", r.run().Final, "done")
	has(t, r.requests()[0].Prompt, `"name":"shell"`, "<tool_call>")
	has(t, r.requests()[1].Last, "Result:\n42\n")
}

func TestLlamaCppIsAskedWhatItLeftOut(t *testing.T) {
	for template, inText := range map[string]bool{"{{ messages }}": true, "{{ tools if system }}": false} {
		r := newRig(t, agent.Options{}, scripted.Reply{Text: "first"})
		r.front(func(w http.ResponseWriter, req *http.Request) bool {
			w.Header().Set("Server", "llama.cpp")
			if req.URL.Path == "/props" {
				fmt.Fprintf(w, `{"default_generation_settings":{"n_ctx":8192},"chat_template":%q,"chat_template_caps":{"supports_tools":false}}`, template)
			}
			return req.URL.Path == "/props"
		})
		equal(t, "asked again", r.run().Final == "done", inText)
		r.run()
		second := r.requests()[1]
		equal(t, "wire", second.Wire, scripted.Chat)
		equal(t, "tools left out", len(second.Tools) == 0, inText)
		equal(t, "tools in the prompt", strings.Contains(second.Prompt, "<tool_call>"), inText)
		equal(t, "spend events", len(r.texts(agent.Spend)), len(r.requests()))
		equal(t, "window", r.agent.(*builtin).server.window, 8192)
	}
}
