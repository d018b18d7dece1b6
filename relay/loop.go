package relay

import (
	"context"
	"errors"
	"sync"
	"time"

	"ralph/relay/budget"
	"ralph/relay/goal"
	"ralph/relay/internal/git"
	"ralph/relay/internal/local"
	"ralph/relay/internal/worktree"
	"ralph/relay/ledger"
	"ralph/relay/verify"
)

// loop supervises one run in one work tree.
type loop struct {
	crew
	opts    Options
	repo    *git.Repo
	tree    *worktree.Tree
	memory  local.Memory
	history *ledger.History
	goal    goal.Goal
	// edited is the user's edit of the goal, until a record pins it.
	edited *goal.Goal
	// documents are those that the goal names, or nil before the first brief.
	documents []verify.Document

	// next is the record in the making, and parent the commit that it will follow.
	next   ledger.Record
	parent git.Hash
	// page is the handoff as ralph last wrote it, and notes the agent's part of it now.
	page, notes string
	stashes     int
	withheld    []worktree.Withheld
	// envFiles are the ignored files whose variables are kept secret.
	envFiles []string
	// checked holds the evidence on the trees seen lately.
	checked map[git.Hash]verify.Evidence
	// visiting says that there is no run: HEAD and the index are the user's, and stay as they are.
	visiting bool
	// remote is where records are pushed, or "".
	remote string
	// forced is a reason to stop that the record does not show.
	forced stop
	// lastStart is when the last round began.
	lastStart time.Time
	releases  []func()
}

// run plays rounds until the run stops.
func (l *loop) run(ctx context.Context) error {
	ctx, done := l.watch(ctx)
	defer done()
	for {
		if err := l.begin(); err != nil {
			return err
		}
		if err := l.playRound(ctx); err != nil {
			return err
		}
		if err := l.record(ctx); err != nil || l.history.Tip.Status != ledger.Active {
			return err
		}
	}
}

// playRound fills in the next record. Whatever stops a step, the work so far is kept.
func (l *loop) playRound(ctx context.Context) error {
	if err := l.prepare(ctx); err != nil {
		return l.halt(err)
	}
	t, err := l.work(ctx)
	if err != nil {
		return err
	}
	if err := l.collect(t); err != nil {
		return err
	}
	if err := l.meter.journal.Note(local.Flight{Work: l.next.Tree}); err != nil {
		return err
	}
	if err = t.cut(); err == nil {
		err = l.examine(ctx, t)
	}
	l.conclude(t, err != nil)
	return l.halt(err)
}

// prepare does what must come before a round.
func (l *loop) prepare(ctx context.Context) error {
	if every := time.Duration(l.next.Settings.Every); every > 0 && time.Since(l.lastStart) < every {
		inTime, cancel := l.inTime(ctx)
		defer cancel()
		if err := l.sleep(inTime, l.lastStart.Add(every), "rounds start every "+budget.Duration(every).String()); err != nil {
			return err
		}
	}
	l.lastStart = time.Now()
	if err := l.setUp(ctx); err != nil {
		return err
	}
	err := l.baseline(ctx)
	if s, asked := signalled(l.store.Signal()); err == nil && asked {
		err = s
	}
	if err == nil && l.meter.timeLeft() <= 0 {
		err = errRunTime
	}
	return errors.Join(err, context.Cause(ctx))
}

// halt takes in an error that stops the run in good order, and returns any other.
func (l *loop) halt(err error) error {
	if s, ok := errors.AsType[stop](err); ok {
		l.forced, l.next.Outage = s, s.outage
		return nil
	}
	if errors.Is(err, errRunTime) {
		return nil // decide sees it in the totals
	}
	return err
}

func signalled(s local.Signal) (stop, bool) {
	if s == local.Clear {
		return stop{status: ledger.Cleared, reason: "cleared by `ralph clear`"}, true
	}
	return stop{status: ledger.Paused, reason: "paused by `ralph pause`"}, s != ""
}

// watch returns a context that ends with a stop when the caller's ends or another
// terminal asks for that. Meanwhile it journals the time, so a crash loses little of it.
func (l *loop) watch(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	interrupt := func() { cancel(stop{status: ledger.Paused, reason: "interrupted: " + context.Cause(parent).Error()}) }
	if parent.Err() != nil {
		interrupt()
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		poll := time.NewTicker(50 * time.Millisecond)
		defer poll.Stop()
		for polls := 1; ; polls++ {
			select {
			case <-ctx.Done():
				return
			case <-parent.Done():
				interrupt()
			case <-poll.C:
			}
			signal := l.store.Signal()
			if s, asked := signalled(signal); asked && signal != local.Pause {
				cancel(s)
			}
			if polls%20 == 0 {
				l.meter.add(budget.Usage{})
			}
		}
	})
	return ctx, func() {
		cancel(nil)
		watching.Wait()
	}
}
