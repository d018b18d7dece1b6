// Package ralph holds the template that `ralph init` fills in.
package ralph

import _ "embed" // for GoalTemplate

// GoalTemplate is GOAL.md.tmpl.
//
//go:embed GOAL.md.tmpl
var GoalTemplate string
