package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// This file finds a run's data after the folder that holds both has been renamed, or copied to another machine.
//
// A run names its files by absolute path. When a project moves, the start of each path changes and its end does not.
// So a file is looked for under each folder above the run, by each end of its old path, and is known by its content.

// Search looks for what was at the path old: relative to the run in runDir, and then where it was. matches recognises
// it. If it is nowhere, Search returns old and false.
func Search(runDir, old string, matches func(path string) bool) (string, bool) {
	return first(old, slices.Concat(near(runDir, old), []string{old}), matches)
}

// first returns the first candidate that matches. What is still at the old path is not read again to prove itself.
func first(old string, candidates []string, matches func(path string) bool) (string, bool) {
	for _, path := range candidates {
		if disk.Same(path, old) {
			return old, true
		}
		if exists(path) && matches(path) {
			return path, true
		}
	}
	return old, false
}

func exists(path string) bool {
	_, err := os.Stat(disk.SpanFile(path))
	return err == nil
}

// near lists the places around a run at which old might now be, the nearest first.
func near(runDir, old string) (candidates []string) {
	for _, start := range slices.Compact([]string{disk.Absolute(runDir), disk.Resolve(runDir)}) {
		for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			candidates = append(candidates, below(dir, old)...)
		}
	}
	return candidates
}

// below joins a folder with each end of old, the longest first.
func below(dir, old string) (candidates []string) {
	names := strings.Split(strings.TrimPrefix(old, "/"), "/")
	for from := range names {
		candidates = append(candidates, filepath.Join(dir, filepath.Join(names[from:]...)))
	}
	return candidates
}

// move says that what was in one folder is now in another.
type move struct{ from, to string }

func moveOf(old, found string) move { return move{filepath.Dir(old), filepath.Dir(found)} }

// apply also serves for a path outside the folder, which is taken to have kept its place relative to it.
func (m move) apply(path string) string {
	relative, err := filepath.Rel(m.from, path)
	if err != nil {
		return path
	}
	return filepath.Join(m.to, relative)
}
