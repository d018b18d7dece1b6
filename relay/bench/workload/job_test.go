package workload

import (
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func newJob(t *testing.T, calls int, seed uint64) *Job {
	t.Helper()
	job, err := New(build.Default.GOROOT, calls, seed)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func TestStepsFinishTheJob(t *testing.T) {
	job, dir := newJob(t, 120, 1), t.TempDir()
	if err := job.Write(dir); err != nil {
		t.Fatal(err)
	}
	if job.Verify(dir) == nil {
		t.Fatal("an untouched job counts as finished")
	}
	for i, step := range job.Steps {
		for _, need := range step.Needs {
			if data, _ := os.ReadFile(filepath.Join(dir, need.Path)); string(data) != need.Text {
				t.Fatalf("step %d: %s is not as planned", i, need.Path)
			}
		}
		cmd := exec.Command("sh", "-c", step.Command)
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput()
		for _, line := range step.Expect {
			if !strings.Contains(string(out), line+"\n") {
				t.Fatalf("step %d: %s did not print %q:\n%s", i, step.Command, line, out)
			}
		}
	}
	if err := job.Verify(dir); err != nil {
		t.Fatal(err)
	}
}

func TestJobsAreSeededAndNearTheirSize(t *testing.T) {
	for _, calls := range []int{20, 200, 1000} {
		if job := newJob(t, calls, 2); job.Calls < calls-meanTask || job.Calls > calls+meanTask {
			t.Errorf("asked for %d calls, got %d", calls, job.Calls)
		}
	}
	if !reflect.DeepEqual(newJob(t, 40, 3), newJob(t, 40, 3)) {
		t.Error("one seed gave two jobs")
	}
	if reflect.DeepEqual(newJob(t, 40, 3).Tasks, newJob(t, 40, 4).Tasks) {
		t.Error("two seeds gave one job")
	}
}

func TestMissingSourcesAreExplained(t *testing.T) {
	if _, err := New(t.TempDir(), 20, 1); err == nil || !strings.Contains(err.Error(), "install a Go distribution") {
		t.Errorf("got %v", err)
	}
}
