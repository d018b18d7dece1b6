package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"ralph/relay"
	"ralph/relay/demo"
	"ralph/relay/ledger"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Usage: "take a tour with a scripted model; needs no key and no network", Action: runDemo,
		Flags: []cli.Flag{switchFlag("compare", "compare two modes in place of one run"), switchFlag("plain", "print plain lines, with no live view"), jsonFlag()},
	}
}

func runDemo(c *cli.Context) error {
	if _, err := arguments(c, 0, 0); err != nil {
		return err
	}
	out, script := progressOut(c), demo.Tour
	if c.Bool("compare") {
		script = demo.Trials()
	}
	d, err := demo.New(script)
	if err != nil {
		return err
	}
	defer d.Close()
	fmt.Fprint(out, "This demo uses a scripted model, which says nothing about any real model's skill.\nThe agent, the loop, the checks and git are the real ones.\n\n")
	if c.Bool("compare") {
		err = runComparison(c, d.Repo, d.Goal, d.Comparison())
		fmt.Fprintf(out, "\nThe repository is yours to explore:\n  cd %s\n  ralph status --all\n  ralph compare --gather -o comparison.html\n", d.Dir)
		return err
	}
	err = supervise(c, d.Repo, d.Options, func(ctx context.Context, o relay.Options) (ledger.Record, error) {
		return d.Repo.Start(ctx, &d.Goal, o)
	})
	fmt.Fprintf(out, "\nThe repository is yours to explore:\n  cd %s\n  ralph log\n  ralph show 2\n  git log --oneline\n", d.Dir)
	return err
}
