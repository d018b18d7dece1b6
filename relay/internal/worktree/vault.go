package worktree

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/relay/internal/secret"
)

// The vault takes .env files and then the smallest ignored ones first, up to these limits.
const (
	vaultFile  = 16 << 20
	vaultTotal = 128 << 20
	vaultCount = 1000
)

// Vault maps ignored files to private copies of them, since no commit can bring one back.
type Vault map[string]Copy

// Copy is where a file's copy is, with the file's size and time when that was made.
type Copy struct {
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

// FillVault copies the small files among ignored into dir. Earlier copies with other content stay.
func (t *Tree) FillVault(dir string, ignored []string) (Vault, error) {
	files := map[string]fs.FileInfo{}
	for _, name := range ignored {
		if info, err := os.Lstat(t.Repo.Path(name)); err == nil && info.Mode().IsRegular() && info.Size() <= vaultFile && !t.isHandoff(name) {
			files[name] = info
		}
	}
	rank := func(name string) int64 {
		if secret.IsEnvFile(name) {
			return -1
		}
		return files[name].Size()
	}
	vault := Vault{}
	var total int64
	for _, name := range slices.SortedFunc(maps.Keys(files), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) }) {
		if total += files[name].Size(); total > vaultTotal || len(vault) == vaultCount {
			break
		}
		content, err := os.ReadFile(t.Repo.Path(name))
		if err != nil {
			continue // nor can the agent read it
		}
		kept := Copy{filepath.Join(dir, shelf(content), filepath.FromSlash(name)), files[name].Size(), files[name].ModTime().UnixNano()}
		vault[name] = kept
		if info, err := os.Stat(kept.Path); err == nil && info.Size() == int64(len(content)) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(kept.Path), 0o700), os.WriteFile(kept.Path, content, 0o600|files[name].Mode()&0o100)); err != nil {
			return nil, fmt.Errorf("keep a copy of %s: %w", name, err)
		}
	}
	return vault, nil
}

// Touched lists the files in v that are gone or have been written since they were copied.
func (t *Tree) Touched(v Vault) []string {
	var touched []string
	for name, kept := range v {
		if info, err := os.Lstat(t.Repo.Path(name)); err != nil || info.Size() != kept.Size || info.ModTime().UnixNano() != kept.Modified {
			touched = append(touched, name)
		}
	}
	slices.Sort(touched)
	return touched
}

// PutBack writes a file anew from its copy. Nothing may be at its path.
func (t *Tree) PutBack(name string, kept Copy) error {
	info, err := os.Stat(kept.Path)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(kept.Path)
	if path, modified := t.Repo.Path(name), time.Unix(0, kept.Modified); err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, info.Mode()), os.Chtimes(path, modified, modified))
	}
	return err
}

// Displace moves something that no commit may hold out of the work tree, into a new folder under dir, and returns where it is.
func (t *Tree) Displace(name, dir string) (string, error) {
	from, to := t.Repo.Path(name), filepath.Join(dir, "moved-"+strings.ToLower(rand.Text()[:8]), filepath.FromSlash(name))
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(from, to)); err != nil {
		return "", fmt.Errorf("move %s out of the way: %w", name, err)
	}
	return to, nil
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
