package bench

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/relay/internal/proc"
)

// GoEnv returns one of the go command's settings.
func GoEnv(name string) (string, error) {
	var out strings.Builder
	if err := (proc.Direct{Args: []string{"go", "env", name}}).Run(&out); err != nil {
		return "", fmt.Errorf("ask go for %s: %w", name, err)
	}
	return strings.TrimSpace(out.String()), nil
}

// Build builds ralph, from the module around the current folder, into dir and returns its path.
func Build(dir string) (string, error) {
	program := filepath.Join(dir, "ralph")
	if err := (proc.Direct{Args: []string{"go", "build", "-o", program, "ralph/cmd/ralph"}, Attended: true}).Run(os.Stderr); err != nil {
		return "", fmt.Errorf("build ralph: %w\nrun this in ralph's checkout, or name a program with --ralph", err)
	}
	return program, nil
}

// Isolated reports whether loopback is the only network that is up.
func Isolated() bool {
	links, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(links, func(link net.Interface) bool {
		return link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0
	})
}

// Isolate runs this program again with args in a network namespace that has only loopback, and returns its exit code.
func Isolate(ctx context.Context, args []string) (int, error) {
	enter := []string{"unshare", "--map-root-user", "--net", "sh", "-c", `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"`, "sh", proc.Self()}
	dir, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	box := proc.Box{Open: true, Env: os.Environ()}
	code, err := box.Run(ctx, proc.Cmd{Args: append(enter, args...), Dir: dir, Stdout: os.Stdout, Stderr: os.Stderr})
	if err != nil {
		return 0, fmt.Errorf("enter a network namespace, which the agent CLIs' arms need (Linux, unshare and ip): %w", err)
	}
	return code, nil
}
