package cli

import (
	"regexp"
	"strconv"

	"github.com/tidwall/gjson"

	"ralph/relay/budget"
)

// sessionCost finds the total in what Claude Code's /cost prints. The request that
// gives it as a number also asks the provider for a subscription's limits.
var sessionCost = regexp.MustCompile(`^[^\n$]*\$(\d+\.\d+)`)

// rounding is the most by which two printed totals can differ from the truth.
const rounding = 0.01

// askCost asks for the conversation's cost so far, so that a cost limit still holds after a crash.
func (c *claude) askCost(id string) {
	if c.req.CostLeft > 0 {
		c.input.send(`{"type":"control_request","request_id":"` + id + `","request":{"subtype":"get_session_cost"}}`)
	}
}

// hearCost charges what has surely been spent. The result brings the rest.
func (c *claude) hearCost(response gjson.Result) {
	found := sessionCost.FindStringSubmatch(response.Get("response.text").Str)
	if found == nil || c.finished {
		return
	}
	total, _ := strconv.ParseFloat(found[1], 64) // the pattern allows only a number
	if response.Get("request_id").Str == "cost before" {
		c.costBefore = total
	} else {
		c.settle(budget.Usage{Cost: min(total, 1e9) - c.costBefore - rounding})
	}
}
