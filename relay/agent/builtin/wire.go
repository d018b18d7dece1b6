package builtin

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"ralph/relay/agent/goaltools"
	"ralph/relay/budget"
)

// maxReply bounds one event, and all that is kept of one reply, in bytes.
const maxReply = 4 << 20

var (
	errCutStream = errors.New("the stream ended before the reply did")
	errHugeReply = errors.New("the reply is larger than 4 MiB")
)

// api is one of the two wire formats.
type api struct {
	route  string
	encode func(prompt) []byte
	parser func() parser
}

const apiResponses, apiChat = "responses", "chat"

var apis = map[string]api{
	apiResponses: {"responses", encodeResponses, func() parser { return &responsesParser{} }},
	apiChat:      {"chat/completions", encodeChat, func() parser { return &chatParser{} }},
}

// parser builds a reply from a stream's events.
type parser interface {
	// event takes one event's data, and reports whether it was the last.
	event(data []byte) (last bool, err error)
	// reply returns what has come, and whether that is all of it.
	reply() (r reply, whole bool)
}

// prompt is one request, before it has a wire format.
type prompt struct {
	model, cacheKey string
	system, stable  string
	messages        []message
	tools           []goaltools.Tool
	refused         feature
}

func (p prompt) sends(f feature) bool { return p.refused&f == 0 }

var gptVersion = regexp.MustCompile(`(?:^|/)gpt-(\d)(?:\.(\d+))?(?:-|$)`)

// content returns the text of message i. The first opens with the stable
// part, which gpt-5.6 and later cache only if a breakpoint follows it.
func (p prompt) content(i int, partType string) json.RawMessage {
	text := p.messages[i].Text
	if i > 0 || p.stable == "" {
		return encode(text)
	}
	var major, minor int
	if m := gptVersion.FindStringSubmatch(p.model); m != nil {
		major, _ = strconv.Atoi(m[1])
		minor, _ = strconv.Atoi(m[2])
	}
	if !p.sends(breakpoint) || major < 5 || (major == 5 && minor < 6) {
		return encode(p.stable + text)
	}
	parts := []part{{Type: partType, Text: p.stable, Breakpoint: json.RawMessage(`{"mode":"explicit"}`)}}
	if text != "" {
		parts = append(parts, part{Type: partType, Text: text})
	}
	return encode(parts)
}

type part struct {
	Type       string          `json:"type"`
	Text       string          `json:"text"`
	Refusal    string          `json:"refusal,omitempty"`
	Breakpoint json.RawMessage `json:"prompt_cache_breakpoint,omitempty"`
}

// function describes a tool.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// encode is json.Marshal without HTML escapes, for types that cannot fail it.
func encode[T string | []part | function | responsesItem | responsesRequest | chatRequest | *conversation](v T) json.RawMessage {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// lenient lets a field of an unexpected type pass: servers add their own.
func lenient(err error) error {
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil
	}
	return err
}

// looseString is a JSON string, or the source of any other value.
type looseString string

func (s *looseString) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = looseString(data)
	}
	return nil
}

// cacheCounts are parts of the prompt's token count, under the same names in both APIs.
type cacheCounts struct {
	Read  int64 `json:"cached_tokens"`
	Write int64 `json:"cache_write_tokens"`
}

// usage takes an empty prompt for unknown, as some servers send zeros rather than count.
func (c cacheCounts) usage(prompt, output int64) budget.Usage {
	if prompt <= 0 || output < 0 || max(prompt, output) > 1e12 {
		return budget.Usage{Unknown: true}
	}
	read := min(max(c.Read, 0), prompt)
	write := min(max(c.Write, 0), prompt-read)
	return budget.Usage{Input: prompt - read - write, Cached: read, CacheWrite: write, Output: output}
}

// readReply reads a stream, or the one JSON value of a server that does not stream.
func readReply(a api, res *http.Response) (reply, error) {
	p := a.parser()
	var err error
	if strings.HasPrefix(res.Header.Get("Content-Type"), "application/json") {
		var data []byte
		if data, err = io.ReadAll(io.LimitReader(res.Body, maxReply)); err == nil {
			_, err = p.event(data)
		}
	} else {
		err = readEvents(p, res.Body)
	}
	r, whole := p.reply()
	if whole {
		return r, nil
	}
	if _, broken := errors.AsType[*json.SyntaxError](err); broken || err == nil {
		err = errCutStream
	}
	return reply{usage: r.usage}, err
}

func readEvents(p parser, body io.Reader) error {
	// The blank line delivers a last event that came without its own.
	limited := &io.LimitedReader{R: io.MultiReader(body, strings.NewReader("\n\n")), N: maxReply}
	events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(limited)})
	for ; events.Next(); limited.N = maxReply {
		data := bytes.TrimSpace(events.Event().Data)
		if len(data) == 0 {
			continue
		}
		if last, err := p.event(data); last || err != nil {
			return err
		}
	}
	if limited.N == 0 {
		return errHugeReply
	}
	return events.Err()
}
