package report

import (
	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/run"
)

// overlayOf is empty if store is nil, or lacks the sample.
func overlayOf(s *run.Sample, store *run.Store) picture.Overlay {
	if store == nil {
		return picture.Overlay{}
	}
	pair, err := store.Pair(s)
	if err != nil {
		return picture.Overlay{}
	}
	return picture.NewOverlay(&pair, store.Flow(s, &pair))
}
