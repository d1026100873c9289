package audit

import (
	"maps"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// differences names what could make two runs' results differ. It is empty if nothing does, or if was is nil.
func differences(was, next *run.Info) string {
	if was == nil {
		return ""
	}
	var changed []string
	note := func(name string, differs bool) {
		if differs {
			changed = append(changed, name)
		}
	}
	a, b := &was.Settings, &next.Settings
	note("data", !sameData(was, next))
	note("model", was.Model.Hash != next.Model.Hash)
	note("precision", was.Precision != next.Precision)
	note("feature encoding", was.Features.Version != next.Features.Version)
	note("detectors", a.DetectorsHash != b.DetectorsHash)
	note("masking", was.Features.Masking != next.Features.Masking)
	note("rule", a.Name != b.Name)
	note("views", !slices.Equal(a.Views, b.Views))
	note("vote", a.Vote != b.Vote)
	note("thresholds", a.Epsilon != b.Epsilon || !maps.Equal(a.Thresholds, b.Thresholds))
	note("weights", !maps.Equal(a.Weights, b.Weights))
	note("flow aggregation", a.Aggregation != b.Aggregation)
	note("seed", a.Seed != b.Seed || a.Rule.Seed != b.Rule.Seed)
	note("sample", a.Sample != b.Sample)
	note("breakdowns", !slices.Equal(a.Reading.By, b.Reading.By))
	// These follow from the others where those differ, and would only blur the message.
	if changed == nil {
		note("method", was.Method != next.Method)
	}
	if changed == nil {
		note("splitting of captions without spaces", was.Features.Unspaced != next.Features.Unspaced)
		note("use of texture", was.Features.Untextured != next.Features.Untextured)
		note("token basis, which comes from the --features store", otherBases(was.Features, next.Features))
		note("learned rule", was.Learned != nil && (next.Learned == nil || was.Learned.Hash != next.Learned.Hash))
		note("tuning on gold", was.Tuning != nil && (next.Tuning == nil || !slices.Equal(was.Tuning.IDs, next.Tuning.IDs)))
	}
	return strings.Join(changed, ", ")
}

// otherBases passes over a basis that the store does not have.
func otherBases(was, next run.Features) bool {
	differs := func(a, b string) bool { return b != "" && a != b }
	return differs(was.ImageBasis, next.ImageBasis) || differs(was.TextBasis, next.TextBasis)
}

// sameData goes by the input hash. A check of large data has none, and goes by the manifests and how they are read.
func sameData(was, next *run.Info) bool {
	if next.InputHash != "" {
		return was.InputHash == next.InputHash
	}
	same := func(a, b dataset.Source) bool {
		return a.Hash == b.Hash && a.Class == b.Class && maps.Equal(a.Columns, b.Columns)
	}
	a, b := was.Settings.Reading, next.Settings.Reading
	return slices.EqualFunc(was.Sources, next.Sources, same) && slices.EqualFunc(was.Train, next.Train, same) &&
		a.Limit == b.Limit && a.Encoding == b.Encoding && slices.Equal(a.Classes, b.Classes)
}
