// Package hub finds a model's files in a folder, in Hugging Face's cache, or on the Hugging Face hub.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/cache"
)

// ErrAbsent says that a model has no such file.
var ErrAbsent = errors.New("no such file")

var (
	repoName   = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)
	branchName = regexp.MustCompile(`^\w[\w.-]*$`)
	commitID   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	blobID     = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// Source is one revision of a model.
type Source struct {
	name    string
	folder  string // set for a local model, in which case nothing below is
	repo    string
	cache   string // the repository's folder in the cache
	branch  string
	commit  string // empty until the cache or the hub has named it
	offline bool
	log     io.Writer
}

// Open prepares to read name: a folder, OWNER/NAME, or OWNER/NAME@REVISION. Downloads show progress on log.
//
// The hub is asked only for what the cache lacks. A model therefore never changes between two runs, and a
// machine without a network never waits for one.
func Open(name string, offline bool, log io.Writer) (*Source, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return &Source{name: name, folder: name}, nil
	}
	repo, revision, _ := strings.Cut(name, "@")
	revision = cmp.Or(revision, "main")
	if !repoName.MatchString(repo) || !branchName.MatchString(revision) {
		return nil, fmt.Errorf("model %q is neither a folder nor a hub name such as google/siglip-base-patch16-224; check --model", name)
	}
	root, err := cacheRoot()
	if err != nil {
		return nil, err
	}
	s := &Source{
		name: name, repo: repo, branch: revision, offline: offline || Offline(), log: log,
		cache: filepath.Join(root, "models--"+strings.ReplaceAll(repo, "/", "--")),
	}
	if commitID.MatchString(revision) {
		s.commit = revision
	} else if ref, _ := os.ReadFile(filepath.Join(s.cache, "refs", revision)); commitID.Match(ref) {
		s.commit = string(ref)
	}
	return s, nil
}

// Offline reports whether HF_HUB_OFFLINE forbids downloads.
func Offline() bool {
	switch strings.ToLower(os.Getenv("HF_HUB_OFFLINE")) {
	case "1", "true", "yes", "on":
		return true
	}
	return false
}

// Revision is the commit that the files come from. It is empty for a folder.
func (s *Source) Revision() string { return s.commit }

// File returns the local path of one of the model's files, and downloads it if need be.
func (s *Source) File(ctx context.Context, name string) (string, error) {
	if s.folder != "" {
		path := filepath.Join(s.folder, name)
		_, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return "", s.absent(name)
		}
		return path, err
	}
	if s.commit != "" {
		if _, err := os.Stat(s.snapshot(name)); err == nil {
			return s.snapshot(name), nil
		}
	}
	if s.offline {
		return "", fmt.Errorf("%s of model %s is not in %s and downloads are off; copy that folder from a connected machine, or pass a model's folder to --model",
			name, s.name, s.cache)
	}
	if err := s.fetch(ctx, name); err != nil {
		return "", err
	}
	return s.snapshot(name), nil
}

// Verify checks a file's SHA-256 against the name that the cache gave it when it was downloaded.
func (s *Source) Verify(path, sha256 string) error {
	blob, err := filepath.EvalSymlinks(path)
	if want := filepath.Base(blob); err == nil && len(want) == len(sha256) && blobID.MatchString(want) && want != sha256 {
		return fmt.Errorf("%s of model %s has been damaged since it was downloaded; delete %s and run the same command again",
			filepath.Base(path), s.name, blob)
	}
	return err
}

func (s *Source) snapshot(name string) string {
	return filepath.Join(s.cache, "snapshots", s.commit, name)
}

func (s *Source) absent(name string) error {
	return fmt.Errorf("model %s: %s: %w; pass --model a full checkpoint in transformers' layout", s.name, name, ErrAbsent)
}

func home() (string, error) {
	if dir := os.Getenv("HF_HOME"); dir != "" {
		return dir, nil
	}
	root, err := cache.Root()
	return filepath.Join(root, "huggingface"), err
}

func cacheRoot() (string, error) {
	if dir := os.Getenv("HF_HUB_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := home()
	return filepath.Join(dir, "hub"), err
}
