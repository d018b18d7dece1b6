package relay

import (
	"context"
	"os"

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

// Probe runs a shell command on a record's tree, in a sandboxed throwaway work tree that setup has prepared.
func (r Run) Probe(ctx context.Context, record ledger.Record, command string, o Options) (Probe, error) {
	machine := o.Machine.Over(r.store.Recall(r.Origin.ID).Machine).Over(o.Config.Machine)
	root, remove, err := r.repo.git.Throwaway(record.Commit)
	if err != nil {
		return Probe{}, err
	}
	defer remove()
	box, err := newBox(r.repo.env, machine, root, r.repo.git.Common)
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
