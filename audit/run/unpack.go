package run

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// FollowForPictures is Follow for a caller that will open the images. Some that lie inside a manifest, as in Parquet
// or base64, were unpacked to the cache, which does not move with a project, so it unpacks them again.
func FollowForPictures(ctx context.Context, r *Run, hints Hints) (*Followed, error) {
	now, err := Follow(r, hints)
	if err != nil || len(now.Lost) == 0 {
		return now, err
	}
	unpacked := map[int]bool{}
	for i := range now.Samples {
		if s := &now.Samples[i]; filepath.Base(s.Image) == s.ImageHash && !exists(s.Image) {
			unpacked[s.Row] = true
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
		s := &now.Samples[i]
		if path, ok := paths[s.Row]; ok {
			s.Image = path
		}
		if !exists(s.Image) {
			now.Lost = append(now.Lost, s.Image)
		}
	}
	return now, nil
}
