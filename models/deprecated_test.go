package models_test

import (
	"path/filepath"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/clip"   //nolint:staticcheck // the package under test
	"github.com/modality-bias-eval/modbias/models/siglip" //nolint:staticcheck // the package under test
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

//nolint:staticcheck // the functions under test
func TestTheDeprecatedArchitecturesStillOpen(t *testing.T) {
	in := func(folder string) func(...string) (string, error) {
		return func(names ...string) (string, error) { return filepath.Join(checkpoints, folder, names[0]), nil }
	}
	if got := kit.Must(clip.Open(in("laion")))(t).Pixels(); got != (pixels.Recipe{Size: 336, Shortest: 336}) {
		t.Errorf("CLIP's recipe is %+v", got)
	}
	if positions, _ := kit.Must(siglip.Open(in("siglip")))(t).Sizes(); positions != [2]int{14 * 14, 64} {
		t.Errorf("SigLIP has %v positions", positions)
	}
}
