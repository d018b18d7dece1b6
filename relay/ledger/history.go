package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ralph/relay/goal"
	"ralph/relay/internal/git"
)

// Write stores r as a commit of its tree plus the handoff, and moves no ref.
func Write(repo *git.Repo, r *Record, parent Hash, handoff string) error {
	message, err := r.Message()
	if err != nil {
		return fmt.Errorf("encode the record: %w", err)
	}
	page, err := repo.WriteFile(handoff)
	if err != nil {
		return err
	}
	tree, err := repo.Edit(r.Tree, map[string]git.Entry{r.Origin.Handoff: page})
	if err != nil {
		return err
	}
	r.Commit, err = repo.WriteCommit(tree, parent, message)
	return err
}

// WriteOver stores r as a commit that changes no file of its parent's.
func WriteOver(repo *git.Repo, r *Record, parent Hash) error {
	message, err := r.Message()
	if err != nil {
		return fmt.Errorf("encode the record: %w", err)
	}
	tree, err := repo.TreeOf(parent)
	if err == nil {
		r.Commit, err = repo.WriteCommit(tree, parent, message)
	}
	return err
}

func fromCommit(c git.Commit, run string) (Record, error) {
	r, err := Parse(c.Message)
	if r.Run != run {
		return Record{}, ErrNoRecord
	}
	if r.Commit, r.At = c.Hash, c.At; err != nil {
		return Record{}, fmt.Errorf("read commit %s of run %s: %w", c.Hash.Short(), run, err)
	}
	return r, nil
}

// Latest returns the run's newest record at or below tip, past the user's own commits.
func Latest(repo *git.Repo, run string, tip Hash) (Record, error) {
	c, err := repo.Commit(tip)
	if err != nil {
		return Record{}, err
	}
	r, err := fromCommit(c, run)
	if errors.Is(err, ErrNoRecord) {
		walkErr := repo.Walk(func(c git.Commit) bool {
			r, err = fromCommit(c, run)
			return errors.Is(err, ErrNoRecord)
		}, "--max-count=5000", string(tip))
		if walkErr != nil {
			return Record{}, walkErr
		}
	}
	return r, err
}

// walk visits the run's records from tip back to the start.
func walk(repo *git.Repo, tip Record, visit func(Record)) error {
	var failed error
	err := repo.Walk(func(c git.Commit) bool {
		r, err := fromCommit(c, tip.Run)
		if err == nil {
			visit(r)
		} else if !errors.Is(err, ErrNoRecord) {
			failed = err
		}
		return failed == nil && r.Event != Start
	}, string(tip.Commit))
	return errors.Join(err, failed)
}

// Records returns the run's records up to tip, oldest first.
func Records(repo *git.Repo, tip Record) ([]Record, error) {
	records := make([]Record, 0, min(max(tip.Totals.Rounds, 0), 1<<16)+16)
	err := walk(repo, tip, func(r Record) { records = append(records, r) })
	slices.Reverse(records)
	return records, err
}

// Round returns the record of a round, or for 0 the start.
func Round(repo *git.Repo, tip Record, round int) (Record, error) {
	found, failed := Record{}, ErrNoRecord
	err := repo.Walk(func(c git.Commit) bool {
		if !mayBeRound(c.Message, round) {
			return true
		}
		r, err := fromCommit(c, tip.Run)
		if err == nil && r.Round == round && (round > 0 || r.Event == Start) {
			found, failed = r, nil
		}
		return failed != nil && r.Event != Start
	}, string(tip.Commit))
	return found, cmp.Or(err, failed)
}

// Handoff returns PROGRESS.md as a record has it.
func Handoff(repo *git.Repo, r Record) (string, error) {
	tree, err := repo.TreeOf(r.Commit)
	if err != nil {
		return "", err
	}
	page, err := repo.File(tree, r.Origin.Handoff, 4<<20)
	return string(page), err
}

// History is what the loop needs from a run's past, in memory that hardly grows with it.
type History struct {
	Tip Record
	// Recent holds the last few rounds, oldest first.
	Recent []Record
	// Seen holds every tree since the last rewind, those set aside included.
	Seen map[Hash]bool
	// Start is the first record's commit, and Kept the last whose tree no ratchet has yet to rule on.
	Start, Kept Hash
	// Edits pairs the record before each edit by the user with the edit.
	Edits [][2]Hash

	goalText string
}

const recentRounds = 5

// Replay reads a run's history.
func Replay(repo *git.Repo, tip Record) (*History, error) {
	h := &History{Tip: tip, Seen: map[Hash]bool{}}
	var newer Record
	rewound := false
	err := walk(repo, tip, func(r Record) {
		if !rewound {
			h.Seen[r.Tree], h.Seen[r.Tried] = true, true
		}
		rewound = rewound || r.Event == Rewind
		if r.Round > 0 && len(h.Recent) < recentRounds {
			h.Recent = slices.Insert(h.Recent, 0, r)
		}
		if newer.Event == Edit {
			h.Edits = slices.Insert(h.Edits, 0, [2]Hash{r.Commit, newer.Commit})
		}
		if h.goalText == "" {
			h.goalText = r.GoalText
		}
		if h.Kept == "" && r.settles() {
			h.Kept = r.Commit
		}
		if newer = r; r.Event == Start {
			h.Start = r.Commit
		}
	})
	if err == nil && h.Start == "" {
		err = fmt.Errorf("this clone lacks the start of run %s; fetch it with `git fetch --unshallow`", tip.Run)
	}
	return h, err
}

func (r Record) settles() bool {
	return r.Round > 0 && r.Outcome != Interrupted && r.Outcome != Failed || r.Event == Start || r.Event == Edit || r.Event == Rewind
}

// Add extends the history with a new record.
func (h *History) Add(r Record) {
	if r.Round > 0 {
		h.Recent = append(slices.Clone(h.Recent[max(len(h.Recent)-recentRounds+1, 0):]), r)
	}
	if r.Event == Edit {
		h.Edits = append(h.Edits, [2]Hash{h.Tip.Commit, r.Commit})
	}
	if r.GoalText != "" {
		h.goalText = r.GoalText
	}
	if r.settles() {
		h.Kept = r.Commit
	}
	h.Tip, h.Seen[r.Tree], h.Seen[r.Tried] = r, true, true
}

// Goal returns the goal as it is pinned at the tip.
func (h *History) Goal(repo *git.Repo) (goal.Goal, error) {
	source := []byte(h.goalText)
	if name := h.Tip.Origin.Goal; name != "" {
		tree, err := repo.TreeOf(h.Tip.Commit)
		if err != nil {
			return goal.Goal{}, err
		}
		if source, err = repo.File(tree, name, goal.MaxSize+1); err != nil {
			return goal.Goal{}, err
		}
	}
	g, err := goal.Parse(h.Tip.Origin.Goal, source)
	if err != nil {
		return g, fmt.Errorf("read the pinned goal: %w", err)
	}
	return g, nil
}
