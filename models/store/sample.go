package store

import (
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Keys lists what a store knows a sample's pictures by, or the windows of its text.
func Keys(s *dataset.Sample, m features.Modality) (keys []Hash) {
	if m == features.Image {
		for _, img := range s.Images() {
			keys = append(keys, img.Key())
		}
		return keys
	}
	for _, passage := range s.Passages() {
		keys = append(keys, CaptionHash(passage))
	}
	return keys
}

// Joined reads the records of a sample's pictures, or of its windows, as features.Join gives them.
func (rs *Records) Joined(keys []Hash, windows [][2]int) (_ features.Item, err error) {
	parts := make([]features.Item, len(keys))
	for k, key := range keys {
		if parts[k], err = rs.Get(key); err != nil {
			return features.Item{}, err
		}
	}
	return features.Join(parts, windows), nil
}
