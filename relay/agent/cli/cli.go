// Package cli runs the agent CLIs: Codex, Claude Code, Gemini CLI and opencode.
package cli

import (
	"context"

	"ralph/relay/agent"
)

// Names lists the CLIs in order of preference. Each is also its program's name.
func Names() []string { return []string{"codex", "claude", "gemini", "opencode"} }

// New returns the named CLI, or nil if Names does not list it.
func New(name string, _ agent.Options) agent.Agent { return pending(name) }

type pending string

func (p pending) Run(context.Context, agent.Request) (agent.Result, error) {
	return agent.Result{}, &agent.Failure{Kind: agent.Fatal, Message: string(p) + " has no adapter yet"}
}
