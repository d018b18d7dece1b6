package worktree

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
		vault[name] = filepath.Join(dir, shelf(content), filepath.FromSlash(name))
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

// EmptyVault deletes the copies in dir whose files are under root unchanged, and reports whether that was all of them.
func EmptyVault(dir, root string) bool {
	empty := true
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		sum, original, _ := strings.Cut(name, "/")
		content, err := os.ReadFile(filepath.Join(root, original))
		if err != nil || shelf(content) != sum || os.Remove(filepath.Join(dir, name)) != nil {
			empty = false
		}
		return nil
	})
	return empty
}

// shelf names the folder that holds copies with this content.
func shelf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content))[:8] }
