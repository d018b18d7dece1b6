package relay

import (
	"sync"
	"time"

	"ralph/relay/budget"
	"ralph/relay/goal"
	"ralph/relay/internal/local"
)

// meter counts what has been spent since the last record, and journals it as it goes.
type meter struct {
	mu     sync.Mutex
	limits budget.Limits
	// strict says that the user set a token or cost limit, so unreported usage is a fault.
	strict  bool
	base    budget.Totals
	spent   local.Spent
	since   time.Time // when spent was last brought up to date
	waiting bool
	journal *local.Journal
}

func newMeter(s goal.Settings, base budget.Totals) *meter {
	return &meter{limits: s.Limits(), strict: s.Budget.Tokens > 0 || s.Budget.Cost > 0, base: base, since: time.Now()}
}

// change brings the clock up to date, applies f, and returns the spend.
func (m *meter) change(f func()) local.Spent {
	m.mu.Lock()
	defer m.mu.Unlock()
	passed := budget.Since(m.since)
	m.since = m.since.Add(time.Duration(passed))
	if m.waiting {
		m.spent.Waited += passed
	} else {
		m.spent.Time += passed
	}
	f()
	return m.spent
}

func (m *meter) now() local.Spent { return m.change(func() {}) }

func (m *meter) totals() (t budget.Totals) {
	m.change(func() { t = m.spent.Over(m.base) })
	return t
}

// add counts usage. A journal that cannot be written stops the run at the next record.
func (m *meter) add(u budget.Usage) {
	m.change(func() {
		m.spent.Usage = m.spent.Usage.Add(u)
		_ = m.journal.Note(local.Flight{Spent: &m.spent})
	})
}

// wait stops or restarts the clock that the time limits bound.
func (m *meter) wait(waiting bool) { m.change(func() { m.waiting = waiting }) }

// settle returns the spend and the totals for a record, and starts counting toward the next.
func (m *meter) settle(rounds int) (spent local.Spent, totals budget.Totals) {
	m.change(func() {
		spent, totals = m.spent, m.spent.Over(m.base)
		totals.Rounds += rounds
		m.base, m.spent = totals, local.Spent{}
	})
	return spent, totals
}

func (m *meter) timeLeft() time.Duration { return time.Duration(m.limits.Time - m.totals().Time) }

// exhausted reports whether the tokens or the money are spent.
func (m *meter) exhausted() bool { return m.limits.Spent(m.totals().Usage) != "" }
