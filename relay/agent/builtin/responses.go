package builtin

import (
	"cmp"
	"encoding/json"
	"strings"

	"ralph/relay/budget"
)

type responsesRequest struct {
	Model        string            `json:"model"`
	Stream       bool              `json:"stream"`
	Store        bool              `json:"store"`
	Include      []string          `json:"include,omitempty"`
	CacheKey     string            `json:"prompt_cache_key,omitempty"`
	Tools        []responsesTool   `json:"tools,omitempty"`
	Instructions string            `json:"instructions,omitempty"`
	Input        []json.RawMessage `json:"input"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict mode, the default here, would make every argument required.
	Strict bool `json:"strict"`
}

type responsesItem struct {
	Type      string          `json:"type"`
	Role      string          `json:"role,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments looseString     `json:"arguments,omitempty"`
	Output    json.RawMessage `json:"output,omitempty"`
}

func encodeResponses(p prompt) []byte {
	req := responsesRequest{Model: p.model, Stream: true, Instructions: p.system}
	if p.sends(encryptedReasoning) {
		req.Include = []string{"reasoning.encrypted_content"}
	}
	if p.sends(cacheKey) {
		req.CacheKey = p.cacheKey
	}
	for _, tool := range p.tools {
		req.Tools = append(req.Tools, responsesTool{Type: "function", function: function{tool.Name, tool.Description, tool.Schema}})
	}
	add := func(item responsesItem) { req.Input = append(req.Input, encode(item)) }
	for i, m := range p.messages {
		switch {
		case m.Items != nil:
			req.Input = append(req.Input, m.Items...)
			continue
		case m.Role == roleTool:
			add(responsesItem{Type: "function_call_output", CallID: m.CallID, Output: encode(m.Text)})
		case m.Role == roleUser || m.Text != "":
			add(responsesItem{Type: "message", Role: m.Role, Content: p.content(i, "input_text")})
		}
		for _, c := range m.Calls {
			add(responsesItem{Type: "function_call", CallID: c.ID, Name: c.Name, Arguments: looseString(c.Arguments)})
		}
	}
	return encode(req)
}

// response is the object that a stream's last event carries.
type response struct {
	Status string            `json:"status"`
	Output []json.RawMessage `json:"output"`
	Error  json.RawMessage   `json:"error"`
	Usage  struct {
		Input   int64       `json:"input_tokens"`
		Output  int64       `json:"output_tokens"`
		Details cacheCounts `json:"input_tokens_details"`
	} `json:"usage"`
}

type responsesParser struct {
	items []json.RawMessage
	bytes int
	end   *response
}

func (p *responsesParser) event(data []byte) (bool, error) {
	var e struct {
		Type     string          `json:"type"`
		Item     json.RawMessage `json:"item"`
		Response response        `json:"response"`
		// A server that does not stream sends the response alone.
		response
	}
	if err := lenient(json.Unmarshal(data, &e)); err != nil {
		return true, err
	}
	switch {
	case e.Type == "error" || (e.Type == "" && present(e.Error)):
		return true, newRefusal(0, nil, data)
	case e.Type == "response.output_item.done" && present(e.Item):
		if p.bytes += len(e.Item); p.bytes > maxReply {
			return true, errHugeReply
		}
		p.items = append(p.items, e.Item)
	case e.Type == "response.failed":
		p.end = &response{Status: "failed", Usage: e.Response.Usage}
		return true, newRefusal(0, nil, e.Response.Error)
	case e.Type == "response.completed" || e.Type == "response.incomplete":
		p.end = &e.Response
		p.end.Status = strings.TrimPrefix(e.Type, "response.")
	case e.Type == "" && e.Status != "":
		p.end = &e.response
	}
	return p.end != nil, nil
}

func (p *responsesParser) reply() (reply, bool) {
	if p.end == nil {
		return reply{usage: budget.Usage{Unknown: true}}, false
	}
	r := reply{usage: p.end.Usage.Details.usage(p.end.Usage.Input, p.end.Usage.Output), cutOff: p.end.Status == "incomplete"}
	items := p.items
	if len(p.end.Output) > len(items) {
		items = p.end.Output
	}
	var texts []string
	for _, raw := range items {
		var item responsesItem
		var parts []part
		_ = json.Unmarshal(raw, &item) // an item that cannot be read is only replayed
		switch item.Type {
		case "function_call":
			r.Calls = append(r.Calls, call{ID: item.CallID, Name: item.Name, Arguments: string(item.Arguments)})
		case "message":
			_ = json.Unmarshal(item.Content, &parts)
			var text strings.Builder
			for _, part := range parts {
				text.WriteString(cmp.Or(part.Text, part.Refusal))
			}
			texts = append(texts, text.String())
		}
	}
	r.Text = strings.Join(texts, "\n\n")
	// Reasoning that nothing follows is refused when it is sent back.
	if !r.cutOff {
		r.Items = items
	}
	return r, p.end.Status == "completed" || r.cutOff
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
