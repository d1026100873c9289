package main

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
)

// brevity is a whole view in one file. It leans toward the image for a caption that is shorter than the mean.
var brevity = analyzers.View{
	Name:    "brevity",
	Needs:   features.Needs{Tokens: true},
	Columns: []analyzers.Column{gapBrevity},
	Fit: func(_ context.Context, t analyzers.Training) (analyzers.Scorer, error) {
		var s brevityScorer
		for i := range t.Pairs {
			s.MeanTokens += float64(len(t.Pairs[i][features.Text].Tokens)) / float64(len(t.Pairs))
		}
		return s, nil
	},
	Scorer:   brevityScorer{},
	Gap:      func(s *analyzers.Scores) float64 { return *gapBrevity.Of(s) },
	PaperGap: func(s *analyzers.Scores, _ string) float64 { return *gapBrevity.Of(s) },
	Shared:   func(*analyzers.Scores, float64) float64 { return 0 },
}

var gapBrevity = analyzers.Column{Name: "gap_brevity", Of: func(s *analyzers.Scores) *float64 { return &s.Spare[0] }}

type brevityScorer struct{ MeanTokens float64 }

func (b brevityScorer) Score(s analyzers.Sample, out *analyzers.Scores) {
	*gapBrevity.Of(out) = math.Copysign(1, b.MeanTokens-float64(len(s.Pair[features.Text].Tokens)))
}

func TestAFourthViewNeedsOneFileAndOneLine(t *testing.T) {
	three := analyzers.AllViews
	t.Cleanup(func() { analyzers.AllViews = three })
	analyzers.AllViews = append(slices.Clone(three), &brevity) // the line

	workspace(t, 60)
	kit.WantText(t, succeed(t, analyze+"-o run --weights brevity=100 --details"), "\nbrevity ")
	succeed(t, "export run -o all.npz")
	rows, exported := readCSV(t, "run/samples.csv"), readNPZ(t, "all.npz")
	label, gap := slices.Index(rows[0], "brevity"), slices.Index(rows[0], "gap_brevity")
	counts := map[string]int{}
	for i, row := range rows[1:] {
		want := map[float64]string{1: "1.000000 UI UI", -1: "-1.000000 UT UT"}[exported["gap_brevity"].values[i]]
		if got := row[gap] + " " + row[label] + " " + row[2]; got != want {
			t.Fatalf("row %d has the gap, label and vote %s, and the export says %q", i, got, want)
		}
		counts[row[label]]++
	}
	s := kit.ReadJSON[run.Summary](t, "run/summary.json")
	if len(counts) != 2 || s.Shares["brevity"]["UT"].Count != counts["UT"] || len(s.Agreement) != 6 || exported["brevity"].shape[0] != 60 {
		t.Errorf("samples.csv has %v, and the summary %v", counts, s.Shares)
	}

	analyzers.AllViews = three
	fail(t, failed, "export run -o all.npz", "run.json")
}
