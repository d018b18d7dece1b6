package relay

import (
	"context"
	"os"
	"sync"

	"ralph/relay/config"
	"ralph/relay/goal"
	"ralph/relay/ledger"
	"ralph/relay/verify"
)

// Probe is a command's result on one record's tree.
type Probe struct {
	ledger.Check
	Output string
	// Unprepared says that setup failed, so the command did not run.
	Unprepared bool
}

// Prober runs commands on a run's records, any number at a time. It uses its
// throwaway work trees again, since filling one is most of a probe's time.
type Prober struct {
	run     Run
	machine config.Machine

	mu       sync.Mutex
	idle     []string
	removals []func()
}

// Prober returns a Prober, which must be closed.
func (r Run) Prober(o Options) *Prober {
	return &Prober{run: r, machine: o.Machine.Over(r.store.Recall(r.Origin.ID).Machine).Over(o.Config.Machine)}
}

// Close removes the work trees.
func (p *Prober) Close() {
	for _, remove := range p.removals {
		remove()
	}
}

// take returns a work tree that holds a commit's files and nothing else.
func (p *Prober) take(commit ledger.Hash) (string, error) {
	var root string
	p.mu.Lock()
	if len(p.idle) > 0 {
		root, p.idle = p.idle[0], p.idle[1:]
	}
	p.mu.Unlock()
	// The last command may have broken it.
	if root != "" && p.run.repo.git.Refill(root, commit) == nil {
		return root, nil
	}
	root, remove, err := p.run.repo.git.Throwaway(commit)
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.removals = append(p.removals, remove)
	}
	return root, err
}

func (p *Prober) release(root string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, root)
}

// Probe runs a shell command on a record's tree, in a sandboxed work tree that setup has prepared.
func (p *Prober) Probe(ctx context.Context, record ledger.Record, command string) (Probe, error) {
	r := p.run
	root, err := p.take(record.Commit)
	if err != nil {
		return Probe{}, err
	}
	defer p.release(root)
	box, err := newBox(r.repo.env, p.machine, root, r.repo.git.Common)
	if err != nil {
		return Probe{}, err
	}
	runner := verify.Runner{Box: box, Dir: inside(root, r.Origin.Dir), Secrets: r.repo.secrets}
	if err := os.MkdirAll(runner.Dir, 0o755); err != nil {
		return Probe{}, err
	}
	if setup := record.Settings.Setup; setup != "" {
		if result, output, err := runner.Command(ctx, goal.Check{Name: "setup", Run: setup}); err != nil || !result.Passed {
			return Probe{result, output, true}, err
		}
	}
	result, output, err := runner.Command(ctx, goal.Check{Name: command, Run: command})
	return Probe{Check: result, Output: output}, err
}
