package compare

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Shard is one machine's part of a comparison. The zero Shard is all of it.
type Shard struct{ index, count int }

// ParseShard reads I/N. Shards 0 and N are the same one, so that both 1 to N and 0 to N-1 cover a comparison.
func ParseShard(s string) (Shard, error) {
	i, n, _ := strings.Cut(s, "/")
	index, indexErr := strconv.Atoi(i)
	count, countErr := strconv.Atoi(n)
	if indexErr != nil || countErr != nil || count < 1 || index < 0 || index > count {
		return Shard{}, fmt.Errorf("--shard takes I/N, such as 2/3, with I from 1 to N or from 0 to N-1, not %q", s)
	}
	return Shard{index % count, count}, nil
}

// slots returns the shard's trials in the order in which they start. A shard
// runs every arm of its trial numbers, so a slow machine slows all arms alike,
// and the arm that goes first rotates, so a drift in time does too.
func (s Shard) slots(arms, trials int) []slot {
	var slots []slot
	for number := 1; number <= trials; number++ {
		if s.count > 0 && number%s.count != s.index {
			continue
		}
		first := (number-1)/max(1, s.count) + s.index
		for i := range arms {
			slots = append(slots, slot{(first + i) % arms, number})
		}
	}
	return slots
}

// String is empty for a whole comparison, and otherwise fit to follow its name.
func (s Shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf(", shard %d/%d", cmp.Or(s.index, s.count), s.count)
}
