package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ralph/relay/agent"
	"ralph/relay/budget"
)

// codex speaks the JSON-RPC protocol of `codex app-server`.
type codex struct {
	*call
	hook      string
	overrides []string
	threads   map[string]*codexThread
	turn      string
	resetsAt  time.Time
}

// codexThread is the main conversation or a sub-agent's.
type codexThread struct {
	// rollout has each request's counts as soon as they exist. The server tells
	// of them only after the request's tools have run.
	rollout journal
	// answering is set once the request under way has produced something.
	answering bool
}

func (c *codex) hear(event gjson.Result) {
	id, method, params := event.Get("id"), event.Get("method").Str, event.Get("params")
	switch {
	case method == "":
		c.hearAnswer(id.Str, event.Get("result"), event.Get("error"))
		return
	case id.Exists():
		c.hearQuestion(id.Raw, method)
		return
	}
	thread := params.Get("threadId").Str
	main := thread == c.result.Session
	switch method {
	case "turn/started":
		if main {
			c.turn = params.Get("turn.id").Str
		} else if c.threads[thread] == nil {
			c.ask("thread/read "+thread, `"threadId":`+quote(thread))
		}
	case "hook/started":
		if params.Get("run.eventName").Str == "preModelRequest" && params.Get("run.source").Str == "sessionFlags" {
			c.hearGate(thread)
		}
	case "item/started":
		if t := c.threads[thread]; t != nil && params.Get("item.type").Str != "userMessage" {
			t.answering = true
		}
		c.hearItemStart(params.Get("item"), main)
	case "item/completed":
		c.hearItemEnd(params.Get("item"), main)
	case "account/rateLimits/updated":
		for _, window := range params.Get("rateLimits.[primary,secondary]").Array() {
			if at := time.Unix(window.Get("resetsAt").Int(), 0); window.Get("usedPercent").Num >= 100 && at.Unix() > 0 && at.After(c.resetsAt) {
				c.resetsAt = at
			}
		}
	case "error":
		c.hearError(thread, params)
	case "turn/completed":
		c.awaitCounts(thread)
		if !main {
			return
		}
		if turn := params.Get("turn"); turn.Get("status").Str != "completed" {
			c.failTurn(turn.Get("error"))
		}
		c.finish()
	}
}

func (c *codex) hearGate(thread string) {
	c.awaitCounts(thread)
	if !c.hold() {
		c.begin(thread)
		c.gate.answer("go")
		return
	}
	c.refused(thread)
	c.ask("turn/interrupt", `"threadId":`+quote(c.result.Session)+`,"turnId":`+quote(c.turn))
	c.within(exitGrace)
}

func (c *codex) hearItemStart(item gjson.Result, main bool) {
	switch kind := item.Get("type").Str; kind {
	case "commandExecution":
		command := item.Get("command").Str
		if actions := item.Get("commandActions.#.command").Array(); len(actions) == 1 {
			command = actions[0].Str // the same without `bash -lc`
		}
		c.tool("shell", command, main)
	case "fileChange":
		c.tool("apply_patch", joined(item.Get("changes.#.path"), " "), main)
	case "mcpToolCall", "dynamicToolCall", "collabAgentToolCall":
		c.tool(item.Get("tool").Str, mainArgument(item.Get("arguments")), main)
	case "webSearch", "imageView":
		c.tool(kind, mainArgument(item), main)
	}
}

func (c *codex) hearItemEnd(item gjson.Result, main bool) {
	switch item.Get("type").Str {
	case "agentMessage":
		c.said(item.Get("text").Str, main)
	case "commandExecution":
		c.report(agent.Output, item.Get("aggregatedOutput").Str)
	case "mcpToolCall":
		c.report(agent.Output, textOf(item.Get("result.content"))+item.Get("error.message").Str)
	case "contextCompaction":
		if main {
			c.report(agent.Compacted, "")
		}
	}
}

// hearError accounts for an attempt that failed. Codex may go on to retry it.
func (c *codex) hearError(thread string, params gjson.Result) {
	c.poll()
	if name, status := codexError(params.Get("error")); status == 0 && (name == "other" || name == "responseStreamDisconnected") {
		c.lose(thread)
	}
	c.refused(thread)
}

func codexError(problem gjson.Result) (name string, status int64) {
	info := problem.Get("codexErrorInfo")
	return cmp.Or(info.Str, info.Get("@keys.0").Str), info.Get("*.httpStatusCode").Int()
}

func (c *codex) failTurn(problem gjson.Result) {
	message := cmp.Or(problem.Get("message").Str, "the turn was interrupted")
	switch name, status := codexError(problem); {
	case name == "contextWindowExceeded":
		c.fail(agent.Overflow, message, time.Time{})
	case name == "usageLimitExceeded", strings.HasSuffix(name, "SpendLimitExceeded"):
		c.fail(agent.Quota, message, c.resetsAt)
	case name == "unauthorized":
		c.failStatus(401, message)
	case name == "modelNotFound":
		c.fail(agent.Fatal, message, time.Time{})
	case name == "", name == "badRequest", name == "sandboxError", strings.Contains(name, "Policy"):
		c.fail(agent.Crashed, message, time.Time{})
	default: // a cut stream is "other"
		c.failStatus(status, message)
	}
}

// follow reads a thread's rollout for the requests that it makes in this call.
func (c *codex) follow(thread, path string) *journal {
	t := &codexThread{rollout: journal{path: path, lines: jsonLines(func(line gjson.Result) {
		if line.Get("type").Str != "token_usage_record" || line.Get("payload.thread_id").Str != thread || line.Get("timestamp").Time().Before(c.started) {
			return
		}
		u := line.Get("payload.usage")
		cached, written := count(u, "cached_input_tokens"), count(u, "cache_write_input_tokens")
		c.answered(thread, budget.Usage{
			Input: max(count(u, "input_tokens")-cached-written, 0), Cached: cached, CacheWrite: written, Output: count(u, "output_tokens"),
		}, thread == c.result.Session)
	})}}
	c.threads[thread] = t
	return &t.rollout
}

// awaitCounts closes the account of an answer that is over. The rollout is
// written by another thread, so it may be a moment behind.
func (c *codex) awaitCounts(thread string) {
	c.poll()
	t := c.threads[thread]
	if t == nil || !t.answering {
		return
	}
	t.answering = false
	for tries := 0; c.waiting[thread] && tries < 50; tries++ {
		time.Sleep(5 * time.Millisecond)
		t.rollout.read()
	}
	if c.waiting[thread] {
		c.answered(thread, budget.Usage{}, false)
	}
}

func (c *codex) poll() {
	for _, t := range c.threads {
		t.rollout.read()
	}
}

func (c *codex) end(int, string) {
	if c.requests == 0 && c.result.Final != "" { // an answer that neither the gate nor the rollout saw
		c.begin(c.result.Session)
	}
}
