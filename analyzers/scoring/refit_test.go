package scoring

import (
	"slices"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

func TestJoiningTwoGroupsLeavesTheOthersDrawsAlone(t *testing.T) {
	groups := make([]int, 1000)
	for i := range groups {
		groups[i] = i
	}
	before, draws := resample(detect.NewPartition(groups), seeded.Rand(0, ""))
	distinct := len(slices.Compact(slices.Clone(before)))
	if len(slices.Compact(draws)) != len(before) || len(before) < 900 || len(before) > 1100 || distinct < 580 || distinct > 680 {
		t.Fatalf("%d rows are drawn, of which %d are distinct; a bootstrap has about 1,000 and 632", len(before), distinct)
	}
	groups[8] = 7
	after, _ := resample(detect.NewPartition(groups), seeded.Rand(0, ""))
	joined := func(row int) bool { return row == 8 }
	if !slices.Equal(slices.DeleteFunc(before, joined), slices.DeleteFunc(after, joined)) {
		t.Error("other rows are drawn")
	}
}
