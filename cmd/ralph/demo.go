package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"ralph/relay"
	"ralph/relay/demo"
	"ralph/relay/ledger"
)

func demoCommand() *cli.Command {
	return &cli.Command{Name: "demo", Usage: "take a tour with a scripted model; needs no key and no network", Flags: []cli.Flag{jsonFlag()}, Action: runDemo}
}

func runDemo(c *cli.Context) error {
	if _, err := arguments(c, 0, 0); err != nil {
		return err
	}
	var out io.Writer = os.Stdout
	if c.Bool("json") {
		out = os.Stderr
	}
	d, err := demo.New(demo.Tour)
	if err != nil {
		return err
	}
	defer d.Close()
	fmt.Fprint(out, "This demo uses a scripted model, which says nothing about any real model's skill.\nThe agent, the loop, the checks and git are the real ones.\n\n")
	err = supervise(c, d.Repo, d.Options, func(ctx context.Context, o relay.Options) (ledger.Record, error) {
		return d.Repo.Start(ctx, &d.Goal, o)
	})
	fmt.Fprintf(out, "\nThe repository is yours to explore:\n  cd %s\n  ralph log\n  ralph show 2\n  git log --oneline\n", d.Dir)
	return err
}
