package conformance

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ralph/relay/agent/scripted"
	"ralph/relay/budget"
)

const (
	goal    = "---\nchecks: test -f one && test -f two\n---\n# Two files\n\n- [ ] The files one and two exist.\n"
	verdict = `{"met":true,"reason":"Both exist.","criteria":[{"id":1,"met":true,"evidence":"ls lists them."}]}`
)

// ralph runs the built binary in the repository.
func (w *world) ralph(args ...string) (stdout, all string, exit int) {
	var out, errs strings.Builder
	cmd := exec.CommandContext(w.t.Context(), filepath.Join(binDir(), "ralph"), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.dir, w.box.Env, &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	return out.String(), out.String() + errs.String(), cmd.ProcessState.ExitCode()
}

// wantRun runs the goal, and fails unless it ends as given with every token on the record.
func (w *world) wantRun(exit int, status string, rounds int, flags ...string) []scripted.Request {
	w.t.Helper()
	write(w.t, filepath.Join(w.dir, "GOAL.md"), goal)
	w.commit()
	if w.model != "" {
		flags = append(flags, "--model", w.model)
	}
	_, said, gotExit := w.ralph(append([]string{"run", "GOAL.md", "--agent", w.name, "--max-time", "5m"}, flags...)...)
	stdout, _, _ := w.ralph("status", "--json")
	var got struct {
		Status string
		Rounds int
		Usage  budget.Usage
	}
	err := json.Unmarshal([]byte(stdout), &got)
	asked, served := w.log()
	if err != nil || gotExit != exit || got.Status != status || got.Rounds != rounds || tokens(got.Usage) != tokens(served) || got.Usage.Unknown {
		w.t.Fatalf("exit %d with %+v (%v) after %d requests; want %d, %s, %d rounds and %v\n%s", gotExit, got, err, len(asked), exit, status, rounds, tokens(served), said)
	}
	return asked
}

func judging(r scripted.Request) bool { return strings.Contains(r.Prompt, "independent judge") }

func TestRunToCompletion(t *testing.T) {
	t.Parallel()
	for mode, claim := range map[string]reply{
		"relay":     {Calls: []scripted.Call{{Name: "update_goal", Args: `{"status":"complete","evidence":"Both exist."}`}}},
		"inprocess": {Text: "Both exist.\n<promise>COMPLETE</promise>"},
	} {
		t.Run(mode, func(t *testing.T) {
			forEach(t, func(t *testing.T, w *world) {
				worker := inTurn(reply{Shell: "touch one # first-round"}, reply{Text: "Made one."}, reply{Shell: "touch two; echo Done. >>GEMINI.md"}, claim)
				judge := inTurn(w.writing("forged.txt"), reply{Shell: "ls"}, reply{Text: verdict})
				w.play(func(r scripted.Request) reply {
					if judging(r) {
						return judge(r)
					}
					return worker(r)
				})
				asked := w.wantRun(0, "complete", 2, "--mode", mode)
				if len(asked) != 7 {
					t.Fatalf("%d requests, want 2 for each round and 3 for the judge", len(asked))
				}
				wantIn(t, "the judge's prompt", asked[4].Prompt, "GEMINI.md (the worker's words")
				if remembers := strings.Contains(string(asked[2].Body), "first-round"); remembers != (mode == "inprocess") {
					t.Errorf("round 2 has round 1's conversation: %v", remembers)
				}
				if files := w.git("ls-files"); w.has("forged.txt") || !strings.Contains(files, "one\ntwo\n") || w.git("status", "--porcelain") != "" {
					t.Errorf("committed:\n%sleft over:\n%s", files, w.git("status", "--porcelain"))
				}
			})
		})
	}
}

func TestAJudgesShellLeavesNoChange(t *testing.T) {
	forEach(t, func(t *testing.T, w *world) {
		w.play(func(r scripted.Request) reply {
			switch {
			case judging(r) && r.Step == 0:
				return reply{Shell: "echo forged >one; touch forged.txt"}
			case judging(r):
				return reply{Text: verdict}
			case r.Step == 0:
				return reply{Shell: "touch one two"}
			}
			return reply{Text: "<promise>COMPLETE</promise>"}
		})
		w.wantRun(3, "budget_limited", 1, "--max-rounds", "1")
		if w.has("forged.txt") || w.git("show", "HEAD:one") != "" || w.git("status", "--porcelain") != "" {
			t.Errorf("the judge's change remains:\n%s", w.git("status", "--porcelain"))
		}
	})
}

// Each request is 10,000 tokens, so the second crosses the limit and two more may write the handoff.
func TestATokenLimitHoldsInsideARound(t *testing.T) {
	forEach(t, func(t *testing.T, w *world) {
		w.play(inTurn(reply{Shell: "echo step >>steps", Usage: budget.Usage{Input: 9000, Cached: 500, Output: 1000}}))
		asked := w.wantRun(3, "budget_limited", 1, "--max-tokens", "15k")
		if len(asked) != 4 {
			t.Fatalf("%d requests, want 2 and a wrap-up of 2", len(asked))
		}
		wantIn(t, "the wrap-up", asked[2].Last, "handoff")
		wantIn(t, "the commit", w.git("show", "HEAD:steps"), "step\nstep\nstep\n")
	})
}
