package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"ralph/relay/agent/scripted"
	"ralph/relay/bench/meter"
	"ralph/relay/bench/model"
	"ralph/relay/bench/workload"
	"ralph/relay/budget"
)

// The simulated clock, by which cache entries expire.
const (
	latency  = 3 * time.Second
	perToken = 20 * time.Millisecond
)

// windows are the context windows of the two CLIs' default models.
var windows = map[scripted.Wire]int64{scripted.Responses: 272_000, scripted.Messages: 1_000_000}

// till answers one arm's requests and adds up what they cost.
type till struct {
	model model.Model
	// abort ends the arm, and trace, if set, is shown each request.
	abort func(error)
	trace func(body []byte, move model.Move, usage budget.Usage)

	mu             sync.Mutex
	reader         meter.Reader
	cache, lenient meter.Cache
	now            time.Duration
	result         Result
	// next is the planned step that is due; stuck counts the requests since the last one.
	next, stuck int
	// stable and stableRead sum, over fresh contexts after the first, the tokens up to the goal's end and those of them read from cache.
	stable, stableRead int64
}

func (t *till) answer(req scripted.Request) scripted.Reply {
	t.mu.Lock()
	defer t.mu.Unlock()
	prompt, err := t.reader.Read(req.Wire, req.Body)
	if err != nil {
		t.abort(err)
		return scripted.Reply{Fault: scripted.Unauthorized}
	}
	if prompt.Tokens() > windows[req.Wire] {
		return scripted.Reply{Fault: scripted.Overflow}
	}
	move := t.model.Answer(prompt)
	if err := t.follow(move); err != nil {
		t.abort(err)
	}
	reply := scripted.Reply{Text: move.Say}
	output := meter.Count(move.Say)
	if move.Shell != "" {
		move.Call = shellCall(req, move.Shell)
	}
	if move.Call != nil {
		reply.Calls = []scripted.Call{*move.Call}
		output += meter.CallTokens(move.Call.Name, move.Call.Args)
	}
	reply.Usage = t.bill(prompt, move, output)
	if t.trace != nil {
		t.trace(req.Body, move, reply.Usage)
	}
	return reply
}

// shellCall calls the harness's shell tool.
func shellCall(req scripted.Request, command string) *scripted.Call {
	name, argument := "exec_command", "cmd"
	for _, other := range []string{"shell", "Bash"} {
		if req.Tool(other) != "" {
			name, argument = other, "command"
		}
	}
	args, _ := json.Marshal(map[string]string{argument: command}) // strings always marshal
	return &scripted.Call{Name: name, Args: string(args)}
}

// follow holds the arm to the plan: no step may be skipped.
func (t *till) follow(move model.Move) error {
	t.stuck++
	switch {
	case move.Step > t.next:
		return fmt.Errorf("step %d was skipped", t.next)
	case move.Step == t.next:
		t.next, t.stuck = t.next+1, 0
	case t.stuck > 60:
		return fmt.Errorf("no progress at step %d; the last move was %+v", t.next, move)
	}
	return nil
}

func (t *till) bill(prompt meter.Prompt, move model.Move, output int64) budget.Usage {
	said := budget.Usage{Output: output}
	said.Cost = meter.Prices.Of(said)
	usage := t.cache.Bill(prompt, t.now).Add(said)
	t.result.add(move.Purpose, usage)
	t.result.LenientCost += (t.lenient.Bill(prompt, t.now).Cost + said.Cost) * 1e6
	if size, fresh := stablePrefix(prompt); fresh && move.Purpose != model.Judge {
		if t.result.Contexts++; t.result.Contexts > 1 {
			t.stable, t.stableRead = t.stable+size, t.stableRead+min(size, usage.Cached)
			t.result.StableCached = new(float64(t.stableRead) / float64(t.stable))
		}
	}
	t.now += latency + time.Duration(output)*perToken
	if move.Step >= 0 {
		t.now += t.model.Job.Steps[move.Step].Takes
	}
	return usage
}

// stablePrefix returns the tokens up to the end of the goal, in a prompt that the model has not yet spoken in.
func stablePrefix(prompt meter.Prompt) (size int64, fresh bool) {
	goal := strings.TrimSpace(workload.Goal)
	ending := goal[strings.LastIndexByte(goal, ']')+1:]
	var before int64
	for _, b := range prompt.Blocks {
		if b.Kind == meter.Assistant || b.Kind == meter.Call {
			return 0, false
		}
		if head, _, found := strings.Cut(b.Text, ending); found && size == 0 {
			size = before + meter.Count(head+ending)
		}
		before += b.Tokens
	}
	return size, size > 0
}

// finished returns an error unless every planned step was taken.
func (t *till) finished() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.next < len(t.model.Job.Steps) {
		return fmt.Errorf("it stopped at step %d of %d", t.next, len(t.model.Job.Steps))
	}
	return nil
}
