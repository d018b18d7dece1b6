package builtin

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3/responses"

	"ralph/relay/agent"
	"ralph/relay/agent/scripted"
	"ralph/relay/budget"
)

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func delta(d string) string { return `{"choices":[{"delta":` + d + `}]}` }

const (
	reasoningItem = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"}`
	callItem      = `{"type":"function_call","id":"fc_1","call_id":"c1","name":"shell","arguments":"{\"command\":\"true\"}"}`
	messageItem   = `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"hi"}]}`
	completed     = `{"type":"response.completed","response":{"usage":{"input_tokens":10,"output_tokens":2,"input_tokens_details":{"cached_tokens":4}}}}`
)

func done(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }

// streams are replies in the forms that servers send. want is the text, the
// calls, and the token count or "?"; or the start of an error.
var streams = []struct{ name, api, body, want string }{
	{"items", apiResponses, ": ping\n\n" + sse(`{"type":"new.kind","item":7,"response":[]}`, done(messageItem), done(callItem), completed), `hi [shell{"command":"true"}] 8`},
	{"output only at the end", apiResponses, sse(`{"type":"response.completed","response":{"output":[` + messageItem + `]}}`), "hi [] ?"},
	{"not streamed", apiResponses, `{"status":"completed","error":null,"output":[` + messageItem + `],"usage":{"input_tokens":3}}`, "hi [] 3"},
	{"no last event", apiResponses, sse(done(callItem)), "the stream ended"},
	{"flat error", apiResponses, sse(`{"type":"error","code":"slow_down","message":"wait"}`), "the server answered an error (slow_down): wait"},
	{"failed", apiResponses, sse(`{"type":"response.failed","response":{"error":{"code":"server_error","message":"oops"}}}`), "the server answered an error (server_error): oops"},
	{"pieces", apiChat, sse(
		delta(`{"content":"h"}`), delta(`{"content":"i","tool_calls":[{"index":0,"id":"a","function":{"name":"x","arguments":"{"}},{"index":1,"id":"b","function":{"name":"y"}}]}`),
		delta(`{"content":null,"tool_calls":[{"index":0,"function":{"name":"x","arguments":"}"}},{"index":1,"function":{"arguments":"{}"}}]}`),
		`{"choices":[],"usage":{"prompt_tokens":5,"completion_tokens":1}}`, "[DONE]"), "hi [x{} y{}] 6"},
	{"one index, no IDs, objects", apiChat, sse(
		delta(`{"tool_calls":[{"function":{"name":"x","arguments":{"a":1}}}]}`), delta(`{"tool_calls":[{"function":{"name":"y","arguments":"{}"}}]}`),
		`{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":0}}`), ` [x{"a":1} y{}] ?`},
	{"no blank line", apiChat, "data: " + delta(`{"content":"hi"}`) + "\r\n\r\ndata: [DONE]", "hi [] ?"},
	{"not streamed", apiChat, `{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}`, "hi [] ?"},
	{"half an event", apiChat, sse(delta(`{"content":"hi"}`)) + `data: {"choi`, "the stream ended"},
	{"error", apiChat, sse(delta(`{"content":"hi"}`), `{"error":{"code":503,"message":"busy"}}`, "[DONE]"), "the server answered 503"},
}

func parse(api, body string) (reply, error) {
	res := &http.Response{Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	if strings.HasPrefix(body, "{") {
		res.Header.Set("Content-Type", "application/json")
	}
	return readReply(apis[api], res)
}

func TestStreams(t *testing.T) {
	for _, c := range streams {
		r, err := parse(c.api, c.body)
		var calls []string
		for _, made := range r.Calls {
			calls = append(calls, made.Name+made.Arguments)
		}
		got := fmt.Sprint(r.Text, " ", calls, " ", strings.Replace(r.usage.TokensText(), "unknown", "?", 1))
		if err != nil {
			got = err.Error()[:min(len(err.Error()), len(c.want))]
		}
		equal(t, c.api+", "+c.name, got, c.want)
	}
}

func TestAnEndlessReplyIsRefused(t *testing.T) {
	chunk := strings.Repeat("x", 1<<16)
	for _, c := range [][2]string{
		{apiChat, strings.Repeat(sse(delta(`{"content":"`+chunk+`"}`)), 100)},
		{apiResponses, strings.Repeat(sse(done(`"`+chunk+`"`)), 100)},
		{apiChat, strings.Repeat("data: "+chunk+"\n", 100)},
	} {
		_, err := parse(c[0], c[1])
		equal(t, "error", err, errHugeReply)
	}
}

// answerOnce puts a raw stream before the script's replies.
func (r *rig) answerOnce(body string) {
	first := make(chan string, 1)
	first <- body
	close(first)
	r.front(func(w http.ResponseWriter, _ *http.Request) bool {
		body, ok := <-first
		if ok {
			fmt.Fprint(w, body)
		}
		return ok
	})
}

func TestReasoningIsReplayedOnlyWhereItCanBeRead(t *testing.T) {
	r := newRig(t, agent.Options{})
	r.answerOnce(sse(done(reasoningItem), done(callItem), completed))
	result := r.run()
	has(t, r.lastBody(), reasoningItem+","+callItem, "reasoning.encrypted_content")

	var params responses.ResponseNewParams
	if err := json.Unmarshal(r.requests()[0].Body, &params); err != nil {
		t.Fatal(err)
	}
	items := params.Input.OfInputItemList
	equal(t, "as the SDK reads it: reasoning", items[1].OfReasoning.EncryptedContent.Value, "sealed")
	equal(t, "as the SDK reads it: result", items[3].OfFunctionCallOutput.Output.OfString.Value, "[exit 0]")
	equal(t, "as the SDK reads it: tool", params.Tools[0].OfFunction.Name, "shell")

	r.follow(result, "again")
	refused := r.refuse("sealed", http.StatusBadRequest, `{"error":{"code":"invalid_encrypted_content"}}`)
	r.run()
	equal(t, "refusals", refused.Load(), 1)
	has(t, r.lastBody(), `"call_id":"c1","name":"shell"`)
}

func TestAFailedResponseIsStillCharged(t *testing.T) {
	r := newRig(t, agent.Options{}, scripted.Reply{Text: "hi", Usage: budget.Usage{Input: 1}})
	r.answerOnce(sse(`{"type":"response.failed","response":{"error":{"code":"server_error"},"usage":{"input_tokens":70,"output_tokens":5}}}`))
	r.run()
	equal(t, "spend", r.spent(), budget.Usage{Input: 71, Output: 5})
}

func TestAReplyCutOffIsNotFinal(t *testing.T) {
	r := newRig(t, agent.Options{API: apiChat})
	r.answerOnce(sse(delta(`{"content":"First I will"}`), `{"choices":[{"finish_reason":"length"}]}`, "[DONE]"))
	equal(t, "final", r.run().Final, "done")
	has(t, r.requests()[0].Last, "cut off")
}

// FuzzReply holds that whatever a server sends becomes an error or a
// conversation that can be sent back.
func FuzzReply(f *testing.F) {
	for _, c := range streams {
		f.Add(c.api == apiChat, c.body)
	}
	for _, c := range textCalls {
		f.Add(true, sse(delta(`{"content":`+quoted(c.text)+`}`), "[DONE]"))
	}
	tools := toolsFor(agent.Request{Role: agent.Work})
	f.Fuzz(func(t *testing.T, chat bool, body string) {
		r, err := parse(map[bool]string{true: apiChat, false: apiResponses}[chat], body)
		if u := r.usage; min(u.Input, u.Cached, u.CacheWrite, u.Output) < 0 || u == (budget.Usage{}) {
			t.Fatalf("usage %+v", u)
		}
		if err != nil {
			equal(t, "calls of a failed reply", len(r.Calls), 0)
			return
		}
		var c conversation
		c.addReply(r.withCallsFromText(tools))
		for _, m := range c.Messages {
			for _, made := range m.Calls {
				equal(t, "call is sound", made.ID != "" && made.Name != "" && isObject(made.Arguments), true)
			}
		}
		for _, a := range apis {
			equal(t, "request is JSON", json.Valid(a.encode(prompt{messages: c.Messages})), true)
		}
	})
}
