package bench

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"ralph/relay/bench/workload"
	"ralph/relay/internal/proc"
)

// codexGoal runs Codex's /goal, which only its app-server offers to a program.
func codexGoal(ctx context.Context, s *site) error {
	stdin, requests := io.Pipe()
	events, stdout := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := s.start(ctx, proc.Cmd{Args: []string{"codex", "app-server"}, Stdin: stdin, Stdout: stdout})
		ended <- errors.Join(err, stdout.Close(), stdin.Close())
	}()
	err := pursue(requests, events)
	return errors.Join(err, requests.Close(), events.Close(), <-ended)
}

// pursue sets the goal on a new thread and waits for the turn that completes it.
func pursue(requests io.Writer, events io.Reader) error {
	objective, err := json.Marshal(workload.Goal)
	if err != nil {
		return err
	}
	fmt.Fprintln(requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"ralph-bench","version":"1"},"capabilities":{"experimentalApi":true}}}`)
	status := "active"
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		switch event := gjson.Parse(lines.Text()); {
		case event.Get("error").Exists():
			return fmt.Errorf("codex app-server refused a request: %s", event.Get("error"))
		case event.Get("id").Int() == 1:
			fmt.Fprintln(requests, `{"method":"initialized"}`)
			fmt.Fprintln(requests, `{"id":2,"method":"thread/start","params":{"approvalPolicy":"never","sandbox":"workspace-write"}}`)
		case event.Get("id").Int() == 2:
			fmt.Fprintf(requests, `{"id":3,"method":"thread/goal/set","params":{"threadId":%s,"objective":%s}}`+"\n", event.Get("result.thread.id").Raw, objective)
		case event.Get("method").Str == "thread/goal/updated":
			status = event.Get("params.goal.status").Str
		case event.Get("method").Str == "turn/completed" && status == "complete":
			return nil
		case event.Get("method").Str == "turn/completed" && status != "active":
			return fmt.Errorf("codex left its goal %s", status)
		}
	}
	return errors.Join(errors.New("codex app-server ended before its goal did"), lines.Err())
}
