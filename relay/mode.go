package relay

import (
	"time"

	"ralph/relay/budget"
	"ralph/relay/goal"
	"ralph/relay/ledger"
)

// conversation is what the modes know of the worker's context. Sizes are in tokens, and 0 if not known.
type conversation struct {
	// size is how large it is now, and floor how large it was after its first request.
	size, floor int64
	// idle is the time since its last request.
	idle time.Duration
	// price is the model's, or nil for the usual ratios.
	price *budget.Price
}

const (
	// cacheLife is the shortest time for which providers keep an unused prefix.
	cacheLife = 5 * time.Minute
	// rereading is what a fresh context is expected to read again, in tokens.
	rereading = 4000
	// horizon is the number of requests that the work ahead is taken to need.
	horizon = 20
)

// startsFresh is the one decision in which the modes differ: whether the round
// after last leaves a conversation that it could continue.
func startsFresh(mode goal.Mode, last ledger.Result, c conversation) bool {
	switch mode {
	case goal.InProcess:
		return false
	case goal.Auto:
		moving := last.Outcome == ledger.Progress || last.Outcome == ledger.Interrupted
		return !moving || c.freshIsCheaper(max(last.Requests, horizon))
	}
	return true
}

// endsEarly reports whether a round should stop for a handoff because its context has grown too dear.
func endsEarly(mode goal.Mode, c conversation) bool {
	// Ending early costs requests of its own, so it must pay back sooner.
	return mode == goal.Auto && c.freshIsCheaper(horizon/4)
}

// freshIsCheaper compares, over some requests, carrying the context with writing a new one to the cache.
func (c conversation) freshIsCheaper(requests int) bool {
	read, write := 0.1, 1.25
	if p := c.price; p != nil && p.Input > 0 {
		read, write = p.Cached/p.Input, p.CacheWrite/p.Input
	}
	fresh := float64(c.floor + rereading)
	first := read
	if c.idle > cacheLife {
		first = write
	}
	later := read * float64(requests-1)
	return fresh*(write+later) < float64(c.size)*(first+later)
}
