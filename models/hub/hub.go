// Package hub finds a model's files in a folder, in Hugging Face's cache, or on the Hugging Face hub.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/download"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// ErrAbsent says that a model has no such file.
var ErrAbsent = errors.New("no such file")

var (
	repoName   = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)
	branchName = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)*$`) // such as main, or refs/pr/7
	commitID   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	blobID     = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// Source is one revision of a model.
type Source struct {
	name    string
	folder  string // of a local model, which needs none of the fields below
	repo    string
	cache   string // the repository's folder in the cache
	fetched string // the repository's folder among those that modbias fetch has filled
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
		return nil, fmt.Errorf("model %q is neither a folder nor a hub name such as google/siglip2-base-patch16-224; check --model", name)
	}
	root, err := cacheRoot()
	if err != nil {
		return nil, err
	}
	s := &Source{name: name, repo: repo, branch: revision, offline: offline || Offline(), log: log}
	s.cache = filepath.Join(root, s.repoFolder())
	if s.fetched, err = disk.CachePath(fetchedModels, s.repoFolder()); err != nil {
		return nil, err
	}
	if commitID.MatchString(revision) {
		s.commit = revision
	}
	for _, dir := range []string{s.fetched, s.cache} {
		ref, _ := os.ReadFile(filepath.Join(dir, "refs", revision))
		if s.commit == "" && commitID.Match(ref) {
			s.commit = string(ref)
		}
	}
	return s, nil
}

// Revision is the commit that the files come from. It is empty for a folder.
func (s *Source) Revision() string { return s.commit }

// First returns the local path of whichever of several files the model has, and downloads it if need be. One that is
// at hand goes first.
func (s *Source) First(ctx context.Context, names ...string) (name, path string, err error) {
	for _, name := range names {
		for _, dir := range s.places() {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
				return name, path, err
			}
		}
	}
	if s.folder != "" {
		return "", "", s.absent(fs.ErrNotExist, names...)
	}
	if s.offline {
		return "", "", fmt.Errorf("%s of model %s is not on this machine and downloads are off; run modbias fetch on a connected machine and set MODBIAS_CACHE to a copy of its folder, or pass a model's folder to --model",
			names[0], s.name)
	}
	failure := s.absent(nil, names...)
	for _, name := range names {
		err := s.fetch(ctx, name)
		status, refused := errors.AsType[*download.StatusError](err)
		switch {
		case errors.Is(err, ErrAbsent):
		case refused && status.Code == http.StatusNotFound: // a mirror may not say whether it lacks the file or the model
			failure = err
		default:
			return name, s.snapshot(name), err
		}
	}
	return "", "", failure
}

// places lists the folders that may hold the model's files.
func (s *Source) places() []string {
	switch {
	case s.folder != "":
		return []string{s.folder}
	case s.commit == "":
		return nil
	}
	return []string{filepath.Join(s.fetched, "snapshots", s.commit), s.snapshot("")}
}

func (s *Source) repoFolder() string { return "models--" + strings.ReplaceAll(s.repo, "/", "--") }

func (s *Source) snapshot(name string) string {
	return filepath.Join(s.cache, "snapshots", s.commit, name)
}

func (s *Source) absent(cause error, names ...string) error {
	return fault.Errorf(cause, "model %s: %s: %w; pass --model a full checkpoint in transformers' layout", s.name, strings.Join(names, " or "), ErrAbsent)
}
