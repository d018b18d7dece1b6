// Command ralph-bench measures ralph beside the tools that people would use instead.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	app := &cli.App{
		Name:     "ralph-bench",
		Usage:    "measure ralph beside its peers",
		Commands: []*cli.Command{costCommand()},
	}
	err := app.RunContext(ctx, os.Args)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "ralph-bench:", err)
		os.Exit(1)
	}
}
