package moved

import (
	"cmp"
	"context"
	"encoding/hex"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// FollowForPictures is Follow for a caller that will open the images. Those that lie inside a Parquet manifest were
// unpacked to the cache, which does not move with a project, so it unpacks them again.
func FollowForPictures(ctx context.Context, r *run.Run, hints Hints) (*Followed, error) {
	now, err := Follow(r, hints)
	if err != nil || len(now.Lost) == 0 {
		return now, err
	}
	unpacked := func(s run.Sample) bool { return filepath.Base(s.Image) == s.ImageHash && !exists(s.Image) }
	if !slices.ContainsFunc(now.Samples, unpacked) {
		return now, nil
	}
	var manifests []string
	for _, source := range now.Info.Sources {
		if !hashes(source.Hash)(source.Path) {
			return now, nil
		}
		manifests = append(manifests, source.Path)
	}
	set, err := dataset.Read(ctx, manifests, now.Info.Settings.Reading, dataset.Pairs, now.Info.Settings.Seed, nil)
	if err != nil {
		return nil, err
	}
	byHash := map[string]string{}
	for i := range set.Samples {
		image := &set.Samples[i].Image
		byHash[hex.EncodeToString(image.Hash[:])] = disk.Absolute(image.Path)
	}
	now.Samples, now.Lost = slices.Clone(now.Samples), nil
	for i := range now.Samples {
		s := &now.Samples[i]
		s.Image = cmp.Or(byHash[s.ImageHash], s.Image)
		if !exists(s.Image) {
			now.Lost = append(now.Lost, s.Image)
		}
	}
	return now, nil
}
