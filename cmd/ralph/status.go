package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"ralph/cmd/ralph/internal/plain"
	"ralph/relay"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", Usage: "show where a run stands", ArgsUsage: "[RUN]",
		Flags: []cli.Flag{switchFlag("all", "list every run"), runFlag(), jsonFlag()},
		Action: func(c *cli.Context) error {
			if c.Bool("all") {
				return inRepo(listRuns)(c)
			}
			return onRun(0, showStatus)(c)
		},
	}
}

func showStatus(c *cli.Context, run relay.Run, _ []string) error {
	if c.Bool("json") {
		return printJSON(run.Summary(), "  ")
	}
	plain.Status(os.Stdout, run)
	return nil
}

func listRuns(c *cli.Context, repo *relay.Repo) error {
	if _, err := arguments(c, 0, 0); err != nil {
		return err
	}
	runs, err := repo.Runs()
	if err != nil {
		return err
	}
	summaries := []relay.Summary{}
	for _, run := range runs {
		summaries = append(summaries, run.Summary())
	}
	if c.Bool("json") {
		return printJSON(summaries, "  ")
	}
	return plain.Runs(os.Stdout, summaries)
}
