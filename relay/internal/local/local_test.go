package local

import (
	"os"
	"testing"
)

func TestMemoryOfAnEarlierReleaseIsRecalled(t *testing.T) {
	d := Dir(t.TempDir())
	stored := `{"id":"a","machine":{"agent_cmd":"work"},"ignored":{".env":true},"vault":{".env":"ignored/0/.env"}}`
	if err := os.WriteFile(d.Path("memory.json"), []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	if m := d.Recall("a"); m.Machine.AgentCmd != "work" || !m.Ignored[".env"] {
		t.Errorf("got %+v", m)
	}
}
