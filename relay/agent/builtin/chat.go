package builtin

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"ralph/relay/budget"
)

type chatRequest struct {
	Model         string          `json:"model"`
	Stream        bool            `json:"stream"`
	StreamOptions json.RawMessage `json:"stream_options,omitempty"`
	Store         *bool           `json:"store,omitempty"`
	CacheKey      string          `json:"prompt_cache_key,omitempty"`
	Tools         []chatTool      `json:"tools,omitempty"`
	Messages      []chatMessage   `json:"messages"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type chatMessage struct {
	Role      string          `json:"role"`
	Content   json.RawMessage `json:"content"`
	Reasoning string          `json:"reasoning_content,omitempty"`
	Calls     []chatCall      `json:"tool_calls,omitempty"`
	CallID    string          `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	Index    int    `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string      `json:"name"`
		Arguments looseString `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

func encodeChat(p prompt) []byte {
	req := chatRequest{Model: p.model, Stream: true}
	if p.sends(streamOptions) {
		req.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	if p.sends(noStore) {
		req.Store = new(false)
	}
	if p.sends(cacheKey) {
		req.CacheKey = p.cacheKey
	}
	for _, tool := range p.tools {
		req.Tools = append(req.Tools, chatTool{"function", function{tool.Name, tool.Description, tool.Schema}})
	}
	if p.system != "" {
		req.Messages = append(req.Messages, chatMessage{Role: "system", Content: encode(p.system)})
	}
	for i, m := range p.messages {
		out := chatMessage{Role: m.Role, Content: p.content(i, "text"), CallID: m.CallID}
		if p.sends(reasoningContent) {
			out.Reasoning = m.Reasoning
		}
		for _, c := range m.Calls {
			made := chatCall{ID: c.ID, Type: "function", Extra: c.Extra}
			made.Function.Name, made.Function.Arguments = c.Name, looseString(c.Arguments)
			out.Calls = append(out.Calls, made)
		}
		req.Messages = append(req.Messages, out)
	}
	return encode(req)
}

type chatDelta struct {
	Content   string     `json:"content"`
	Refusal   string     `json:"refusal"`
	Reasoning string     `json:"reasoning_content"`
	Calls     []chatCall `json:"tool_calls"`
}

type chatParser struct {
	text, reasoning strings.Builder
	calls           []*growingCall
	bytes           int
	usage           *budget.Usage
	// finish is why the reply ended, once the server has said so.
	finish string
}

type growingCall struct {
	call
	index     int
	arguments strings.Builder
}

func (p *chatParser) event(data []byte) (bool, error) {
	if string(data) == "[DONE]" {
		p.finish = cmp.Or(p.finish, "stop")
		return true, nil
	}
	var e struct {
		Object  string          `json:"object"`
		Error   json.RawMessage `json:"error"`
		Choices []struct {
			Delta chatDelta `json:"delta"`
			// A server that does not stream sends the message whole.
			Message *chatDelta `json:"message"`
			Finish  string     `json:"finish_reason"`
		} `json:"choices"`
		Usage *struct {
			Prompt  int64       `json:"prompt_tokens"`
			Output  int64       `json:"completion_tokens"`
			Details cacheCounts `json:"prompt_tokens_details"`
		} `json:"usage"`
	}
	if err := lenient(json.Unmarshal(data, &e)); err != nil {
		return true, err
	}
	if e.Usage != nil {
		p.usage = new(e.Usage.Details.usage(e.Usage.Prompt, e.Usage.Output))
	}
	if present(e.Error) || e.Object == "error" {
		p.finish = ""
		return true, newRefusal(0, nil, data)
	}
	if len(e.Choices) == 0 {
		return false, nil
	}
	choice := e.Choices[0]
	if p.add(*cmp.Or(choice.Message, &choice.Delta)); p.bytes > maxReply {
		p.finish = ""
		return true, errHugeReply
	}
	p.finish = cmp.Or(choice.Finish, p.finish)
	return false, nil
}

func (p *chatParser) add(d chatDelta) {
	p.bytes += len(d.Content) + len(d.Refusal) + len(d.Reasoning)
	p.text.WriteString(d.Content + d.Refusal)
	p.reasoning.WriteString(d.Reasoning)
	for _, piece := range d.Calls {
		c := p.callOf(piece)
		c.ID, c.Name = cmp.Or(c.ID, piece.ID), cmp.Or(c.Name, piece.Function.Name)
		if present(piece.Extra) {
			c.Extra = piece.Extra
		}
		c.arguments.WriteString(string(piece.Function.Arguments))
		p.bytes += len(piece.ID) + len(piece.Function.Name) + len(piece.Function.Arguments) + len(piece.Extra)
	}
}

// callOf finds the call that a piece belongs to. Some servers give every call
// index 0, so a new ID, or a name after whole arguments, starts a call too.
func (p *chatParser) callOf(piece chatCall) *growingCall {
	for _, c := range slices.Backward(p.calls) {
		if c.index != piece.Index {
			continue
		}
		newID := piece.ID != "" && c.ID != "" && piece.ID != c.ID
		if piece.Function.Name == "" || (!newID && (piece.Function.Arguments == "" || !isObject(c.arguments.String()))) {
			return c
		}
		break
	}
	const perCall = 4 << 10 // so that the number of calls is bounded too
	p.bytes += perCall
	p.calls = append(p.calls, &growingCall{index: piece.Index})
	return p.calls[len(p.calls)-1]
}

func (p *chatParser) reply() (reply, bool) {
	r := reply{usage: *cmp.Or(p.usage, &budget.Usage{Unknown: true}), cutOff: p.finish == "length"}
	r.Text, r.Reasoning = p.text.String(), p.reasoning.String()
	for _, c := range p.calls {
		c.Arguments = c.arguments.String()
		r.Calls = append(r.Calls, c.call)
	}
	return r, p.finish != "" && p.finish != "error"
}
