// Package conformance holds one test suite that every agent must pass, run
// against a scripted model. It always covers the built-in agent. It covers the
// real CLIs when RALPH_TEST_AGENTS names a folder made by .ci/install-agents, and
// then runs in a network namespace that has only loopback.
package conformance
