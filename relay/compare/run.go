package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"ralph/relay"
	"ralph/relay/ledger"
)

// patience is how many trials in a row may be left out before no more are started.
const patience = 3

// runner is one pass of a plan.
type runner struct {
	*Plan
	// known are the trials from before the pass.
	known []entry

	mu sync.Mutex
	// left is what remains of the ceiling.
	left   Ceiling
	streak int
	halted bool
	// missing holds the last status of each trial that ran and has no score.
	missing map[slot]ledger.Status
}

// Run plays the plan's trials. The status is Complete if each of them has a
// score, whether or not it met the goal, and otherwise that of one that has none.
func (p *Plan) Run(ctx context.Context) (Result, ledger.Status, error) {
	release, err := p.repo.Lock(fmt.Sprintf("comparison %s%s", p.Name, p.opts.Shard))
	if err != nil {
		return Result{}, "", err
	}
	defer release()
	r := &runner{Plan: p, left: p.Ceiling, missing: map[slot]ledger.Status{}}
	if err = r.play(ctx, p.todo); err == nil {
		err = r.play(ctx, r.reruns())
	}
	if err == nil && *p.opts.Push && ctx.Err() == nil {
		err = p.push(ctx)
	}
	if err != nil {
		return Result{}, "", err
	}
	status := ledger.Complete
	for _, s := range p.todo {
		if last, ok := r.missing[s]; ok && status != ledger.Paused {
			status = last
		}
	}
	if ctx.Err() != nil {
		status = ledger.Paused
	}
	entries, err := p.entries()
	return summarise(p.blank(), entries), status, err
}

// blank returns the result before any trial.
func (p *Plan) blank() Result {
	r := Result{Name: p.Name, Title: p.Title, Base: p.Base, Budget: p.Budget, Planned: p.Planned, Scripted: p.opts.Scripted}
	for i, arm := range p.Arms {
		r.Arms = append(r.Arms, Arm{Variant: arm, PromptHash: hash(p.outsets[i].Prompt), LimitsHash: limitsHash(p.outsets[i].Settings)})
	}
	return r
}

// play runs trials in order, some at a time. After an error, those under way are paused.
func (r *runner) play(ctx context.Context, slots []slot) (err error) {
	if r.known, err = r.entries(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.opts.Jobs)
	for _, s := range slots {
		group.Go(func() error {
			r.mu.Lock()
			halted := r.halted
			r.mu.Unlock()
			if halted || ctx.Err() != nil {
				return nil
			}
			return r.trial(ctx, s)
		})
	}
	return group.Wait()
}

// reruns returns as many of the trials that were left out as the ceiling still has room for.
func (r *runner) reruns() []slot {
	var slots []slot
	for _, s := range r.todo {
		if _, ok := r.missing[s]; ok && r.left.covers(ceiling(r.Budget, len(slots)+1)) {
			slots = append(slots, s)
		}
	}
	return slots
}

// trial resumes the run that holds a slot, or starts one.
func (r *runner) trial(ctx context.Context, s slot) (err error) {
	var name string
	if i := slices.IndexFunc(r.known, func(e entry) bool { return e.label.slot == s && e.Standing != LeftOut }); i < 0 {
		name = r.nameFor(s)
		l := label{design{r.Name, r.Arms, r.Planned, r.opts.Scripted}, s, hash(r.outsets[s.Arm].Prompt)}
		_, err = r.outsets[s.Arm].Start(ctx, name, l.String(), r.hear)
	} else if name = r.known[i].Run; r.known[i].Standing == Unfinished {
		o := r.opts.Options
		_, err = r.repo.Resume(ctx, relay.Options{
			Name: name, Machine: o.Machine, Config: o.Config, Worktree: true, Push: o.Push, TakeOver: r.takesOver(), Report: r.hear,
		})
	}
	if err != nil {
		// Other trials may have spent something, so this is no longer a refusal.
		return fmt.Errorf("trial %s: %s", name, err.Error())
	}
	run, err := r.repo.Find(name)
	if err != nil {
		return err
	}
	l, _ := labelOf(run)
	e, err := read(run, l)
	if err != nil {
		return err
	}
	if e.Standing != Unfinished && !r.opts.Keep {
		if _, err := run.Clean(); err != nil {
			r.hear(relay.Event{Kind: relay.Notice, Text: "the work tree of trial " + name + " stays: " + err.Error()})
		}
	}
	r.ended(s, e.Trial)
	return nil
}

// nameFor returns a run's name that no earlier attempt at the slot has.
func (r *runner) nameFor(s slot) string {
	first := fmt.Sprintf("%s-%d%c-%s", r.Name, s.Number, 'a'+s.Arm, r.Arms[s.Arm].Mode)
	name := first
	for n := 2; slices.ContainsFunc(r.known, func(e entry) bool { return e.Run == name }); n++ {
		name = fmt.Sprintf("%s-%d", first, n)
	}
	return name
}

// hear passes on what a user must hear of a trial under way. The notices of a round are in its record.
func (r *runner) hear(e relay.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case e.Kind == relay.Notice && e.Round == 0:
		r.notice(e.Text)
	case e.Kind == relay.Waiting:
		r.notice("a trial is waiting: " + e.Text)
	}
}

func (r *runner) ended(s slot, t Trial) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.opts.Ended != nil {
		r.opts.Ended(t)
	}
	r.left = r.left.less(t.Totals)
	switch t.Standing {
	case Scored:
		r.streak = 0
		delete(r.missing, s)
	case Unfinished:
		r.halted, r.missing[s] = true, ledger.Paused
	case LeftOut:
		if r.missing[s] = ledger.Blocked; t.Status == ledger.UsageLimited {
			r.missing[s] = t.Status
		}
		if r.streak++; r.streak >= patience {
			r.halted = true
			r.notice(fmt.Sprintf("%d trials in a row were left out, so no more are started", patience))
		}
	}
}

// push makes sure that the remote has every trial that ended here, since a run itself only warns of a failed push.
func (p *Plan) push(ctx context.Context) error {
	entries, err := p.entries()
	for _, e := range entries {
		if err == nil && e.run.Remote == "" && !e.run.Live && e.Standing != Unfinished {
			err = e.run.Push(ctx)
		}
	}
	if err != nil {
		return errors.Join(err, errors.New("the trials are safe here, and the same command pushes them without running them again"))
	}
	return nil
}
