package model

// Promise is the line that claims completion where there is no tool for that.
const Promise = "<promise>COMPLETE</promise>"

// A cue is a phrase by which the model recognises what a harness's prompt asks of it.
const (
	readNotesCue  = "Read PROGRESS.md"
	finalNotesCue = "`<notes>`"
	auditCue      = "You are an independent judge"
	wrapUpCue     = "This round ends now"
	stopHookCue   = "You are evaluating a stop-condition hook"
	codexGoalCue  = `<codex_internal_context source="goal">`
	summaryTag    = "<summary>"
)

var (
	writeNotesCues = []string{"rewrite PROGRESS.md", `"## Notes" in PROGRESS.md`}
	compactCues    = []string{"CONTEXT CHECKPOINT COMPACTION", "Respond with TEXT ONLY", "Write the summary it will work from"}
)

// Claude Code watches a file that a plain cat has shown, and would repeat every later
// change to it. A model that used its own editing tools would not pay for that.
const catFile = "cat <"

const readNotes = catFile + "PROGRESS.md"

func (m *memory) wrappingUp() bool { return m.latest().told(wrapUpCue) }
