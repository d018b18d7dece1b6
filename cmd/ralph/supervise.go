package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"ralph/cmd/ralph/internal/plain"
	"ralph/relay"
	"ralph/relay/ledger"
)

// supervise shows a run until it stops, and returns its status as the exit.
func supervise(c *cli.Context, repo *relay.Repo, o relay.Options, drive func(context.Context, relay.Options) (ledger.Record, error)) error {
	// A reader that goes away, as in `ralph run | head`, must not end the run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if o.Report = plain.Events(os.Stdout, os.Stderr); c.Bool("json") {
		o.Report = func(e relay.Event) { _ = printJSON(e, "") }
	}
	last, err := drive(c.Context, o)
	if err != nil {
		return err
	}
	summary := relay.Run{Record: last}.Summary()
	if c.Bool("json") {
		_ = printJSON(struct {
			Kind string `json:"kind"`
			relay.Summary
		}{"stopped", summary}, "")
	} else {
		plain.Stopped(os.Stdout, summary)
	}
	return exit(last.Status)
}
