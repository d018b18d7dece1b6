// Package config reads the user's config file, and holds the settings that are never committed.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ralph/relay/budget"
	"ralph/relay/goal"
)

// CommandAgent is the agent's name in a run that uses an agent command.
const CommandAgent = "command"

// Machine holds the settings that stay on this machine. A zero field is not set.
type Machine struct {
	AgentCmd  string   `json:"agent_cmd,omitempty"`
	AgentArgs []string `json:"agent_args,omitempty"`
	// ArgsFor is the agent that AgentArgs were chosen for, or "" for any.
	ArgsFor string `json:"args_for,omitempty"`
	API     string `json:"api,omitempty"`
	BaseURL string `json:"base_url,omitempty"`
	// Context is the model's context window in tokens.
	Context   int64    `json:"context,omitempty"`
	Writable  []string `json:"writable,omitempty"`
	PassEnv   []string `json:"pass_env,omitempty"`
	NoSandbox *bool    `json:"no_sandbox,omitempty"`
	Notify    string   `json:"notify,omitempty"`
}

// Over returns m with its unset fields taken from under. Paths and variables add up.
func (m Machine) Over(under Machine) Machine {
	both := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	if m.AgentArgs == nil {
		m.AgentArgs, m.ArgsFor = under.AgentArgs, under.ArgsFor
	}
	return Machine{
		AgentCmd: cmp.Or(m.AgentCmd, under.AgentCmd), AgentArgs: m.AgentArgs, ArgsFor: m.ArgsFor,
		API: cmp.Or(m.API, under.API), BaseURL: cmp.Or(m.BaseURL, under.BaseURL), Context: cmp.Or(m.Context, under.Context),
		Writable: both(m.Writable, under.Writable), PassEnv: both(m.PassEnv, under.PassEnv),
		NoSandbox: cmp.Or(m.NoSandbox, under.NoSandbox), Notify: cmp.Or(m.Notify, under.Notify),
	}
}

// For returns m without the arguments that were chosen for another agent.
func (m Machine) For(agent string) Machine {
	if m.ArgsFor != "" && m.ArgsFor != agent {
		m.AgentArgs = nil
	}
	return m
}

// Config is the user's config file.
type Config struct {
	Settings goal.Settings
	Machine  Machine
	// Prices are by model or agent, in lower case, or "default".
	Prices map[string]budget.Price
}

// Price returns the first price that is set for the model, the agent, or by default.
func (c Config) Price(agent, model string) *budget.Price {
	for _, name := range []string{strings.ToLower(model), agent, "default"} {
		if price, ok := c.Prices[name]; ok {
			return &price
		}
	}
	return nil
}

// Path returns where the config file is looked for.
func Path() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "ralph", "config.yaml")
}

// Load reads the config file, which need not exist.
func Load() (Config, error) {
	data, err := os.ReadFile(Path())
	if errors.Is(err, os.ErrNotExist) || !filepath.IsAbs(Path()) {
		return Config{}, nil
	}
	var c Config
	if err == nil {
		c, err = Parse(data)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", Path(), err)
	}
	return c, nil
}

var (
	settingKeys = []string{"agent", "model", "mode", "judge", "judge_agent", "judge_model", "budget", "idle_rounds", "stall_rounds"}
	machineKeys = []string{"agent_cmd", "agent_args", "api", "base_url", "context", "writable", "pass_env", "sandbox", "notify"}
)

// Parse reads a config file's content. Every unknown key is an error.
func Parse(data []byte) (Config, error) {
	var c Config
	source, err := goal.Decode(data)
	if err != nil {
		return c, err
	}
	fields, err := goal.ReadYAML(source)
	for _, f := range fields {
		switch {
		case slices.Contains(settingKeys, f.Key):
			err = c.Settings.Read(f)
		case slices.Contains(machineKeys, f.Key):
			var values []string
			values, err = f.Texts()
			for _, value := range values {
				err = errors.Join(err, f.Wrap(c.Machine.Set(f.Key, value)))
			}
		case f.Key == "prices":
			err = c.readPrices(f)
		default:
			err = f.Unknown(slices.Concat(settingKeys, machineKeys, []string{"prices"})...)
		}
		if err != nil {
			break
		}
	}
	if c.Machine.AgentCmd != "" {
		c.Settings.Agent = cmp.Or(c.Settings.Agent, CommandAgent)
	}
	c.Machine.ArgsFor = c.Settings.FirstAgent()
	return c, err
}

// Set reads one value as a person typed it, in a flag or the file. For a list it adds one more.
func (m *Machine) Set(key, value string) (err error) {
	if strings.TrimSpace(value) == "" && key != "agent_args" {
		return errors.New("a value is needed")
	}
	switch key {
	case "agent_cmd":
		m.AgentCmd = value
	case "agent_args":
		// An empty one leaves a list that is set and empty, which clears what a run remembers.
		m.AgentArgs = slices.DeleteFunc(append(m.AgentArgs, value), func(arg string) bool { return arg == "" })
	case "api":
		m.API, err = goal.Choose(value, "responses", "chat")
	case "base_url":
		m.BaseURL = value
	case "context":
		m.Context, err = budget.ParseCount(value)
	case "writable":
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			value = filepath.Join(os.Getenv("HOME"), rest)
		}
		value, err = filepath.Abs(value)
		m.Writable = append(m.Writable, value)
	case "pass_env":
		m.PassEnv = append(m.PassEnv, value)
	case "sandbox":
		value, err = goal.Choose(value, "true", "false", "on", "off", "yes", "no")
		m.NoSandbox = new(value == "false" || value == "off" || value == "no")
	case "notify":
		m.Notify = value
	}
	return err
}

func (c *Config) readPrices(f goal.Field) error {
	models, err := f.Fields()
	c.Prices = map[string]budget.Price{}
	for _, model := range models {
		kinds, err := model.Fields()
		if err != nil {
			return err
		}
		dollars := map[string]float64{}
		for _, kind := range kinds {
			if known := []string{"input", "cached", "cache_write", "output"}; !slices.Contains(known, kind.Key) {
				return kind.Unknown(known...)
			}
			value, _ := kind.Text()
			if dollars[kind.Key], err = strconv.ParseFloat(strings.TrimPrefix(value, "$"), 64); err != nil || !(dollars[kind.Key] >= 0 && dollars[kind.Key] < 1e9) {
				return kind.Wrap(fmt.Errorf("%q is not dollars for a million tokens", value))
			}
		}
		// A kind with no price of its own costs what input does, which never undercounts a cache read.
		or := func(key string) float64 {
			if price, ok := dollars[key]; ok {
				return price
			}
			return dollars["input"]
		}
		_, hasInput := dollars["input"]
		if _, hasOutput := dollars["output"]; !hasInput || !hasOutput {
			return model.Wrap(errors.New("a price needs `input` and `output`, in dollars for a million tokens"))
		}
		c.Prices[strings.ToLower(model.Written)] = budget.Price{Input: or("input"), Cached: or("cached"), CacheWrite: or("cache_write"), Output: or("output")}
	}
	return err
}
