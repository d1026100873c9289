package detect_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/internal/synthetic"
	"github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestACueInOneOfManyPiecesIsNotAveragedAway(t *testing.T) {
	source := synthetic.New(1, 32)
	rows, cue := source.Rows(400, 2), source.Vector()
	for i := range rows {
		further := make([][]float32, 19)
		for k := range further {
			further[k] = source.Vector()
		}
		further[i%19] = synthetic.Plus(further[i%19], 2*float32(rows[i].Class), cue)
		rows[i].Further[detect.Texture], rows[i].Group = further, i/2+i%2*1000
	}
	f := testkit.Must(detect.Fit(t.Context(), rows, 2))(t)
	readings := testkit.Must(f.Model.Read(synthetic.Samples(rows)))(t)
	var class, mean, extreme []float64
	for i, s := range f.Scores[0] {
		class, mean, extreme = append(class, float64(rows[i].Class)), append(mean, s.Probe[detect.Texture]), append(extreme, s.Extreme[detect.Texture])
		again := f.Memory.Score(f.Model, &readings[i], []int{rows[i].Group})[0]
		if math.Abs(again.Extreme[detect.Texture]-extreme[i]) > 1e-6 || s.Extreme[detect.Image] != 0 {
			t.Fatalf("row %d has the extremes %v in the fit, and its copy %v", i, s.Extreme, again.Extreme)
		}
	}
	if m, e := stat.Correlation(mean, class, nil), stat.Correlation(extreme, class, nil); e < 0.9 || e < m+0.1 {
		t.Errorf("the class has a correlation of %.2f with the mean, and %.2f with the extreme", m, e)
	}
}
