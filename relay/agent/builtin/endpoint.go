package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"ralph/relay/agent"
	"ralph/relay/budget"
	"ralph/relay/internal/proc"
)

const (
	openAIURL   = "https://api.openai.com/v1"
	defaultIdle = 5 * time.Minute
)

// endpoint is the server and how to reach it.
type endpoint struct {
	url     *url.URL
	key     string
	idle    time.Duration
	service responses.ResponseService
}

func findEndpoint(opts agent.Options, box proc.Box) (endpoint, error) {
	e := endpoint{key: strings.TrimSpace(box.Getenv("OPENAI_API_KEY")), idle: defaultIdle}
	var err error
	e.url, err = url.Parse(cmp.Or(box.Getenv("OPENAI_BASE_URL"), opts.BaseURL, openAIURL))
	if err != nil || e.url.Host == "" || (e.url.Scheme != "http" && e.url.Scheme != "https") {
		return e, errors.New("the base URL is not an http or https address; set OPENAI_BASE_URL to one such as http://localhost:11434/v1")
	}
	if e.key == "" && !e.custom() {
		return e, errors.New("the built-in agent has no key; set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server")
	}
	if _, ok := apis[opts.API]; !ok && opts.API != "" {
		return e, fmt.Errorf("there is no API named %q; use --api responses or --api chat", opts.API)
	}
	if idle := box.Getenv("RALPH_IDLE_TIMEOUT"); idle != "" {
		if e.idle, err = time.ParseDuration(idle); err != nil || e.idle <= 0 {
			return e, fmt.Errorf("RALPH_IDLE_TIMEOUT is %q; set it to a time such as 10m", idle)
		}
	}
	options := []option.RequestOption{option.WithBaseURL(e.url.String()), option.WithMaxRetries(0), option.WithAPIKey(e.key)}
	for name, header := range map[string]func(string) option.RequestOption{"OPENAI_ORG_ID": option.WithOrganization, "OPENAI_PROJECT_ID": option.WithProject} {
		if value := box.Getenv(name); value != "" {
			options = append(options, header(value))
		}
	}
	e.service = responses.NewResponseService(options...)
	return e, nil
}

func (e endpoint) custom() bool { return e.url.Hostname() != "api.openai.com" }

// String leaves out the parts of the URL that can hold a secret.
func (e endpoint) String() string {
	return e.url.Scheme + "://" + e.url.Host + strings.TrimSuffix(e.url.Path, "/")
}

// exchange sends one request and reads the reply, whose usage is right even with an error.
//
// Both APIs go through the SDK's Responses service, since its root package,
// which has the Chat service, adds 21 MB to the program and a minute to its build.
func (e endpoint) exchange(ctx context.Context, a api, body []byte) (reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(e.idle, func() { cancel(fmt.Errorf("nothing came for %s (RALPH_IDLE_TIMEOUT)", e.idle)) })
	defer idle.Stop()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})

	var res *http.Response
	_, err := e.service.New(ctx, responses.ResponseNewParams{},
		option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&res),
		option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			req.URL.Path = strings.TrimSuffix(req.URL.Path, "responses") + a.route
			req.Header.Set("Accept", "text/event-stream, application/json")
			res, err := next(req)
			if err != nil {
				return nil, err
			}
			res.Body = watchedBody{res.Body, func() { idle.Reset(e.idle) }}
			if res.StatusCode < http.StatusMultipleChoices {
				return res, nil
			}
			// The SDK's own error loses the status and body of any that is not shaped like OpenAI's.
			defer res.Body.Close()
			data, _ := io.ReadAll(io.LimitReader(res.Body, 64<<10)) // the status stands without it
			return nil, newRefusal(res.StatusCode, res.Header, data)
		}))
	r := reply{usage: budget.Usage{Unknown: connected.Load()}}
	if err == nil {
		defer res.Body.Close()
		r, err = readReply(a, res)
		r.server = res.Header.Get("Server")
	} else if _, refused := errors.AsType[*refusal](err); refused {
		r.usage.Unknown = false
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return r, err
}

// watchedBody calls alive whenever bytes arrive.
type watchedBody struct {
	io.ReadCloser
	alive func()
}

func (w watchedBody) Read(p []byte) (int, error) {
	defer w.alive()
	return w.ReadCloser.Read(p)
}
