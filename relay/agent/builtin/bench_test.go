package builtin

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"ralph/relay/agent"
	"ralph/relay/agent/scripted"
)

// BenchmarkRound is a fresh context that runs one command and ends, with the
// scripted server's own time included.
func BenchmarkRound(b *testing.B) {
	for _, api := range []string{apiResponses, apiChat} {
		b.Run(api, func(b *testing.B) {
			r := newRig(b, agent.Options{API: api})
			r.req.Stable, r.req.Report = strings.Repeat("x", 2500), func(agent.Event) {}
			r.run()
			first := len(r.lastBody())
			r.server.Config.Handler = scripted.Handler(func(req scripted.Request) scripted.Reply {
				if req.Step == 0 {
					return scripted.Reply{Shell: "true"}
				}
				return scripted.Reply{Text: "done"}
			})
			for b.Loop() {
				if _, err := r.agent.Run(context.Background(), r.req); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(first), "first-request-bytes")
		})
	}
}

// BenchmarkFullContext encodes a request of about 160,000 tokens.
func BenchmarkFullContext(b *testing.B) {
	p := prompt{model: DefaultModel}
	for i := range 160 {
		id := fmt.Sprint(i)
		p.messages = append(p.messages,
			message{Role: roleAssistant, Calls: []call{{ID: id, Name: "shell", Arguments: `{"command":"cat f"}`}}},
			message{Role: roleTool, CallID: id, Text: strings.Repeat("some \"source\" code\n", 210)})
	}
	b.ReportAllocs()
	for b.Loop() {
		b.SetBytes(int64(len(encodeResponses(p))))
	}
}
