package main

import (
	"bytes"
	_ "embed" // the manual page
	"os"
	"strings"
	"text/template"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/urfave/cli/v2"
)

//go:embed manual.md
var manual string

func manCommand() *cli.Command {
	return &cli.Command{
		Name: "man", Usage: "print the manual page",
		Action: func(c *cli.Context) error {
			page, err := template.New("").Funcs(template.FuncMap{
				"plain": strings.NewReplacer("[", `\[`, "*", `\*`, "_", `\_`, "<", `\<`).Replace,
				// A flag prints as its names, a tab and its usage.
				"flag": func(f cli.Flag) []string {
					if f == cli.HelpFlag {
						return nil
					}
					return strings.SplitN(f.String(), "\t", 2)
				},
			}).Parse(manual)
			var markdown bytes.Buffer
			if err == nil {
				err = page.Execute(&markdown, c.App)
			}
			if err == nil {
				_, err = os.Stdout.Write(md2man.Render(markdown.Bytes()))
			}
			return err
		},
	}
}
