package builtin

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"ralph/relay/agent"
)

// meetLlamaCpp asks a server that has called itself llama.cpp what its replies
// do not show, and reports whether it has been dropping the tools. It does
// that in silence when the model's chat template has no place for them.
func (t *turn) meetLlamaCpp(ctx context.Context) (dropsTools bool) {
	t.server.met = true
	if t.server.chooses {
		// Its Responses route calls a reply complete that was cut off.
		t.server.api = apiChat
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	at := *t.endpoint.url
	at.Path = path.Join("/", path.Dir(path.Clean(at.Path)), "props")
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), nil)
	if err != nil {
		return false
	}
	if t.endpoint.key != "" {
		req.Header.Set("Authorization", "Bearer "+t.endpoint.key)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return false
	}
	defer res.Body.Close()
	var props struct {
		Settings struct {
			Window int64 `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Template string `json:"chat_template"`
		Supports struct {
			Tools *bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
	}
	_ = json.NewDecoder(io.LimitReader(res.Body, maxReply)).Decode(&props) // an older server says less
	if props.Settings.Window > 0 {
		t.server.window = min(t.server.window, props.Settings.Window)
	}
	// The server also says no for a template that lists tools only after a system prompt.
	if props.Supports.Tools == nil || *props.Supports.Tools || strings.Contains(props.Template, "tools") || t.server.refused&nativeTools != 0 {
		return false
	}
	t.server.refused |= nativeTools
	t.report(agent.Notice, "the model's chat template has no tools, so they are described to it in text")
	return true
}
