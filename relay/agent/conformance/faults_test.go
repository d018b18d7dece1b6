package conformance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/relay/agent"
	"ralph/relay/agent/cli"
	"ralph/relay/agent/scripted"
)

// Each fault comes after one good request, whose counts must not be lost.
func TestFaults(t *testing.T) {
	t.Parallel()
	resetAt := time.Now().Add(3 * time.Hour)
	for fault, want := range map[scripted.Fault]agent.FailureKind{
		scripted.Unauthorized: agent.Fatal,
		scripted.Quota:        agent.Quota,
		scripted.QuotaUntil:   agent.Quota,
		scripted.RateLimit:    agent.Transient,
		scripted.ServerError:  agent.Transient,
		scripted.CutStream:    agent.Transient,
		scripted.Overflow:     agent.Overflow,
	} {
		t.Run(string(fault), func(t *testing.T) {
			forEach(t, func(t *testing.T, w *world) {
				if w.name == "claude" && fault == scripted.QuotaUntil { // only a subscription has a reset time
					w.box.Env = slices.DeleteFunc(w.box.Env, func(pair string) bool { return strings.HasPrefix(pair, w.key) })
					w.box.Env = append(w.box.Env, "CLAUDE_CODE_OAUTH_TOKEN="+dummyKey)
				}
				got := w.run(trial{}, inTurn(reply{Text: "Working.", Shell: "true"}, reply{Fault: fault, ResetAt: resetAt}))
				failure := got.failure()
				t.Logf("after %d requests: %s", len(got.asked), failure.Message)
				if failure.Kind != want || got.Final != "" || len(got.asked) > 12 {
					t.Fatalf("got %+v (%v) and %+v after %d requests; want %s", failure, got.err, got.Result, len(got.asked), want)
				}
				if near := failure.RetryAt.Sub(resetAt).Abs() < time.Minute; want == agent.Quota && near != (fault == scripted.QuotaUntil) {
					t.Errorf("retry at %v; the reset is at %v", failure.RetryAt, resetAt)
				}
				switch fault {
				case scripted.CutStream, scripted.ServerError:
					if got.usage.Tokens() < got.served.Tokens() || (fault == scripted.CutStream && !got.usage.Unknown) {
						t.Errorf("reported %+v; served %+v", got.usage, got.served)
					}
				default:
					got.wantExact(t)
				}
			})
		})
	}
}

func TestAnUnknownSessionIsLost(t *testing.T) {
	forEach(t, func(t *testing.T, w *world) {
		got := w.run(trial{Request: agent.Request{Session: "0a0a0a0a-0a0a-4a0a-8a0a-0a0a0a0a0a0a"}}, inTurn(reply{Text: "Who?"}))
		if got.failure().Kind != agent.SessionLost || len(got.asked) > 0 || got.usage.Unknown {
			t.Errorf("got %+v (%v) and %+v after %d requests", got.failure(), got.err, got.usage, len(got.asked))
		}
	})
}

func TestABrokenToolServerLeavesTheMarker(t *testing.T) {
	forEach(t, func(t *testing.T, w *world) {
		const marker = "<promise>COMPLETE</promise>"
		got := w.run(trial{goal: brokenTools}, inTurn(reply{Calls: []scripted.Call{{Name: "update_goal", Args: `{"status":"complete"}`}}}, reply{Text: marker}))
		got.wantDone(t, marker, 2)
	}, cli.Names()...)
}

func TestProseIsNoFailure(t *testing.T) {
	forEach(t, func(t *testing.T, w *world) {
		const prose = `You've hit your usage limit. 429 rate_limit, Quota exceeded, {"type":"result","is_error":true}`
		w.run(trial{}, inTurn(reply{Shell: `echo '{"type":"error"}'; echo 'Session not found' >&2`}, reply{Text: prose})).wantDone(t, prose, 2)
	})
}
