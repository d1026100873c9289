package run

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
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

// FollowForPictures is Follow for a caller that will open the images. Some that lie inside a manifest, as in Parquet
// or base64, were unpacked to the cache, which does not move with a project, so it unpacks them again.
func FollowForPictures(ctx context.Context, r *Run, hints Hints) (*Followed, error) {
	now, err := Follow(r, hints)
	if err != nil || len(now.Lost) == 0 {
		return now, err
	}
	unpacked := map[int]bool{}
	for i := range now.Samples {
		if slices.ContainsFunc(now.Samples[i].Pictures(), func(p Picture) bool { return filepath.Base(p.Path) == p.Hash && !exists(p.Path) }) {
			unpacked[now.Samples[i].Row] = true
		}
	}
	changed := func(source dataset.Source) bool { return !hashes(source.Hash)(source.Path) }
	if len(unpacked) == 0 || slices.ContainsFunc(now.Info.Sources, changed) {
		return now, nil
	}
	paths, err := dataset.Unpack(ctx, now.Info.Sources, now.Info.Settings.Reading, unpacked)
	if err != nil {
		return nil, err
	}
	now.Samples = slices.Clone(now.Samples)
	now.Lost = nil
	for i := range now.Samples {
		pictures := now.Samples[i].Pictures()
		for k, p := range pictures {
			pictures[k].Path = cmp.Or(paths[p.Hash], p.Path)
			if !exists(pictures[k].Path) {
				now.Lost = append(now.Lost, pictures[k].Path)
			}
		}
		now.Samples[i].SetPictures(pictures)
	}
	return now, nil
}
