package worktree

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// The vault takes the smallest ignored files first, up to these limits.
const (
	vaultFile  = 16 << 20
	vaultTotal = 128 << 20
	vaultCount = 1000
)

// Vault maps ignored files to private copies of them, since no commit can bring one back.
type Vault map[string]string

// FillVault copies the small files among ignored into dir. Earlier copies with other content stay.
func (t *Tree) FillVault(dir string, ignored []string) (Vault, error) {
	sizes := map[string]int64{}
	for _, name := range ignored {
		if info, err := os.Lstat(t.Repo.Path(name)); err == nil && info.Mode().IsRegular() && info.Size() <= vaultFile && !t.isHandoff(name) {
			sizes[name] = info.Size()
		}
	}
	vault := Vault{}
	var total int64
	for _, name := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) }) {
		if total += sizes[name]; total > vaultTotal || len(vault) == vaultCount {
			break
		}
		content, err := os.ReadFile(t.Repo.Path(name))
		if err != nil {
			continue // nor can the agent read it
		}
		sum := sha256.Sum256(content)
		vault[name] = filepath.Join(dir, fmt.Sprintf("%x", sum[:4]), filepath.FromSlash(name))
		if info, err := os.Stat(vault[name]); err == nil && info.Size() == int64(len(content)) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(vault[name]), 0o700), os.WriteFile(vault[name], content, 0o600)); err != nil {
			return nil, fmt.Errorf("keep a copy of %s: %w", name, err)
		}
	}
	return vault, nil
}

// Gone moves the files that are no longer on disk out of v and returns them.
func (t *Tree) Gone(v Vault) Vault {
	gone := Vault{}
	for name, kept := range v {
		if _, err := os.Lstat(t.Repo.Path(name)); errors.Is(err, os.ErrNotExist) {
			gone[name] = kept
			delete(v, name)
		}
	}
	return gone
}
