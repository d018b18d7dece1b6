package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/relay/agent"
)

// refusal is an error that the server sent, as a status or inside a stream.
type refusal struct {
	// status is 0 for an error in a stream that names none.
	status  int
	retryAt time.Time
	problem
}

// problem has the fields that servers put in an error.
type problem struct {
	Message  looseString `json:"message"`
	Detail   looseString `json:"detail"`
	Type     string      `json:"type"`
	Code     looseString `json:"code"`
	Param    string      `json:"param"`
	Window   int64       `json:"n_ctx"`
	ResetsAt int64       `json:"resets_at"`
	ResetsIn int64       `json:"resets_in_seconds"`
}

// newRefusal reads a body whose "error" is an object (OpenAI, llama.cpp) or a
// string (Ollama), one that is the error itself (vLLM), or plain text.
func newRefusal(status int, header http.Header, body []byte) *refusal {
	r := &refusal{status: status}
	var outer struct{ Error json.RawMessage }
	if json.Unmarshal(body, &outer) == nil && present(outer.Error) {
		body = outer.Error
	}
	if _ = json.Unmarshal(body, &r.problem); r.Message == "" {
		r.Message = r.Detail
	}
	if r.problem == (problem{}) {
		_ = r.Message.UnmarshalJSON(body)
	}
	if code, err := strconv.Atoi(string(r.Code)); status == 0 && err == nil {
		r.status = code
	}
	after := func(seconds float64) time.Time {
		return time.Now().Add(time.Duration(min(seconds, 1e9) * float64(time.Second)))
	}
	if r.ResetsAt > 0 {
		r.retryAt = time.Unix(r.ResetsAt, 0)
	} else if r.ResetsIn > 0 {
		r.retryAt = after(float64(r.ResetsIn))
	} else if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		r.retryAt = after(ms / 1000)
	} else if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && seconds >= 0 {
		r.retryAt = after(seconds)
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		r.retryAt = date
	}
	return r
}

func (r *refusal) Error() string {
	what := "an error"
	if r.status != 0 {
		what = strings.TrimSpace(fmt.Sprint(r.status, " ", http.StatusText(r.status)))
	}
	if name := cmp.Or(string(r.Code), r.Type); name != "" && name != strconv.Itoa(r.status) {
		what += " (" + name + ")"
	}
	return strings.TrimSuffix("the server answered "+what+": "+string(r.Message), ": ")
}

func (r *refusal) is(names ...string) bool {
	return slices.Contains(names, string(r.Code)) || slices.Contains(names, r.Type)
}

// vLLM and Ollama have no code for an overflow, only these words in the error's message.
var overflowMessage = regexp.MustCompile(`maximum context length is (\d+)|exceeded max context length|exceeds the (?:context length|available context size)`)

// classify returns the kind of failure, and the user's next step if there is one.
func (r *refusal) classify() (agent.FailureKind, string) {
	switch {
	case r.status == http.StatusPaymentRequired || r.is("insufficient_quota", "usage_limit_reached", "usage_not_included", "quota_exceeded", "billing_hard_limit_reached", "billing_not_active"):
		return agent.Quota, ""
	case r.status == http.StatusTooManyRequests || r.is("rate_limit_exceeded", "slow_down"):
		return agent.Transient, ""
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.is("invalid_api_key", "authentication_error"):
		return agent.Fatal, "check OPENAI_API_KEY and what it has access to"
	case r.status == http.StatusRequestEntityTooLarge || r.is("context_length_exceeded", "exceed_context_size_error") || overflowMessage.MatchString(string(r.Message)):
		return agent.Overflow, ""
	case r.unknownModel():
		return agent.Fatal, "name a model that it has with --model"
	case r.noRoute():
		return agent.Fatal, "check --model, --api and OPENAI_BASE_URL, which usually ends in /v1"
	case r.is("invalid_prompt", "invalid_request_error") && r.status == 0:
		return agent.Crashed, ""
	case r.status == 0 || r.status == http.StatusRequestTimeout || r.status == http.StatusConflict || r.status >= http.StatusInternalServerError:
		return agent.Transient, ""
	}
	return agent.Crashed, ""
}

func (r *refusal) unknownModel() bool { return r.is("model_not_found") || r.Param == "model" }

func (r *refusal) noRoute() bool {
	return !r.unknownModel() && slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, r.status)
}

// window returns the context size that an overflow names, or 0.
func (r *refusal) window() int64 {
	if m := overflowMessage.FindStringSubmatch(string(r.Message)); m != nil && r.Window == 0 {
		tokens, _ := strconv.ParseInt(m[1], 10, 32)
		return tokens
	}
	return max(r.Window, 0)
}

// feature is a set of parts that a request can do without, the least missed first.
type feature uint

const (
	breakpoint feature = 1 << iota
	cacheKey
	encryptedReasoning
	noStore
	reasoningContent
	streamOptions
	nativeTools
)

// featureNames finds each feature in the refusal of a server that lacks it.
var featureNames = map[feature]string{
	breakpoint:         `prompt_cache_breakpoint`,
	cacheKey:           `prompt_cache_key`,
	encryptedReasoning: `^include\b|['"]include['"]|reasoning\.encrypted_content`,
	streamOptions:      `stream_options`,
	noStore:            `\bstore\b`,
	reasoningContent:   `reasoning_content`,
	nativeTools:        `does not support tools|--enable-auto-tool-choice|--jinja`,
}

// objectsTo returns the features that the refusal names.
func (r *refusal) objectsTo() (named feature) {
	if !slices.Contains([]int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}, r.status) {
		return 0
	}
	for f, name := range featureNames {
		if found, _ := regexp.MatchString(name, r.Param+" "+string(r.Message)); found {
			named |= f
		}
	}
	return named
}
