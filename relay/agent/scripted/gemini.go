package scripted

import (
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

func readGemini(r *Request, body gjson.Result) {
	r.Tools = strs(body.Get("tools.#.functionDeclarations.#.name|@flatten"))
	r.hear("system", body.Get("systemInstruction.parts"))
	for _, content := range body.Get("contents").Array() {
		for _, response := range content.Get("parts.#.functionResponse.response").Array() {
			r.toolResult(response.Get("[output,error].0"))
		}
		r.hear(content.Get("role").Str, content.Get("parts"))
	}
}

func answerGemini(a *answer) {
	var parts []string
	if a.Text != "" || len(a.Calls) == 0 {
		parts = append(parts, `{"text":`+quote(a.Text)+"}")
	}
	for _, call := range a.Calls {
		parts = append(parts, fmt.Sprintf(`{"functionCall":{"name":%s,"args":%s}}`, quote(call.Name), call.Args))
	}
	u := a.Usage
	body := fmt.Sprintf(`{"candidates":[{"index":0,"content":{"role":"model","parts":%s},"finishReason":"STOP"}],"responseId":%q,"modelVersion":%s%s}`,
		list(parts), a.id, quote(a.req.Model), a.usageField(fmt.Sprintf(
			`"usageMetadata":{"promptTokenCount":%d,"cachedContentTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}`,
			u.Prompt(), u.Cached, u.Output, u.Prompt()+u.Output)))
	if !a.req.stream {
		a.whole(body)
		return
	}
	if a.Fault == CutStream {
		a.event("", `{"candidates":[{"index":0,"content":{"role":"model","parts":[{"text":"I"}]}}]}`)
	}
	a.mayCut()
	a.event("", body)
}

func refuseGemini(_ http.Header, reply Reply) (int, string) {
	refusal := func(code int, status, message string, details ...string) (int, string) {
		return code, fmt.Sprintf(`{"error":{"code":%d,"message":%q,"status":%q,"details":%s}}`, code, message, status, list(details))
	}
	exhausted := func(details ...string) (int, string) {
		return refusal(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details.", details...)
	}
	violation := func(period string) string {
		return `{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"GenerateRequests` + period + `PerProjectPerModel"}]}`
	}
	retryIn := func(seconds int64) string {
		return fmt.Sprintf(`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"%ds"}`, seconds)
	}
	switch reply.Fault {
	case Unauthorized:
		return refusal(http.StatusUnauthorized, "UNAUTHENTICATED", "Request had invalid authentication credentials.")
	case Quota:
		return exhausted(violation("PerDay"))
	case QuotaUntil:
		return exhausted(retryIn(secondsUntil(reply.ResetAt)))
	case RateLimit:
		return exhausted(violation("PerMinute"), retryIn(1))
	case Overflow:
		return refusal(http.StatusBadRequest, "INVALID_ARGUMENT", "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).")
	}
	return refusal(http.StatusInternalServerError, "INTERNAL", "An internal error has occurred.")
}
