package cli

import (
	"github.com/tidwall/gjson"

	"ralph/relay/agent"
	"ralph/relay/agent/goaltools"
	"ralph/relay/budget"
)

// spent reports whether the budget allows no further request.
func (c *call) spent() bool {
	return c.req.Halted() || (c.req.MaxRequests > 0 && c.requests >= c.req.MaxRequests)
}

// hold is asked at the gate, and reports whether the call ends there. After a
// claim it does, which saves a request whose only use is to say goodbye.
func (c *call) hold() bool {
	if claim := goaltools.Desk(c.req.Scratch).Claim(); claim != c.oldClaim && c.working() {
		c.claimed = true
	} else if c.spent() {
		c.result.Cut = true
	}
	return c.claimed || c.result.Cut
}

// begin notes that a conversation has a request under way.
func (c *call) begin(conversation string) { c.waiting[conversation] = true }

// refused notes that the request under way was turned down, which costs nothing.
func (c *call) refused(conversation string) { delete(c.waiting, conversation) }

// lose reports the request under way, if any, as one whose counts never came.
func (c *call) lose(conversation string) {
	if c.waiting[conversation] {
		delete(c.waiting, conversation)
		c.charge(budget.Usage{Unknown: true}, 0)
	}
}

func (c *call) loseAll() {
	for conversation := range c.waiting {
		c.lose(conversation)
	}
}

// answered reports a finished request. The CLIs show missing counts as zeros.
func (c *call) answered(conversation string, u budget.Usage, main bool) {
	delete(c.waiting, conversation)
	overdrawn := c.spent()
	c.requests++
	if u.Prompt() == 0 {
		u.Unknown = true
	}
	var size int64
	if main && !u.Unknown {
		size = u.Prompt() + u.Output
	}
	c.charge(u, size)
	switch {
	case overdrawn && main: // the user's settings have turned the gate off
		c.result.Cut = true
		c.begin(conversation) // nothing holds the next request back
		c.stop()
	case c.spent():
		c.within(toolGrace)
	}
}

// settle reports what a CLI's own total for the call has beyond what was counted.
func (c *call) settle(total budget.Usage) {
	if rest := total.Less(c.counted); rest != (budget.Usage{}) {
		c.charge(rest, 0)
	}
}

func (c *call) charge(u budget.Usage, size int64) {
	c.counted = c.counted.Add(u)
	c.req.Report(agent.Event{Kind: agent.Spend, Usage: u, Context: size})
}

// count reads a number of tokens, held to what could be true.
func count(from gjson.Result, path string) int64 { return min(max(from.Get(path).Int(), 0), 1e12) }

func dollars(from gjson.Result, path string) float64 {
	if amount := from.Get(path).Num; amount > 0 {
		return min(amount, 1e9)
	}
	return 0
}
