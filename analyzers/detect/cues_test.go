package detect_test

import (
	"context"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/internal/synthetic"
	"github.com/modality-bias-eval/modbias/internal/testkit"
)

type probeCase struct {
	Vectors      [][]float32
	Class, Group []int
	Problems     []map[string]struct{ Fit, WithAll, WithoutThree []float64 }
}

func TestProbesEqualRidgeRefittedWithoutEachGroup(t *testing.T) {
	for _, c := range testkit.ReadJSON[[]probeCase](t, "testdata", "sklearn.json") {
		rows := make([]detect.Row, len(c.Vectors))
		for i, v := range c.Vectors {
			rows[i].Class = c.Class[i]
			rows[i].Vectors = [detect.Parts][]float32{detect.Image: v, detect.Text: v, detect.Texture: v}
		}
		for i, group := range c.Group {
			rows[i].Group = group
		}
		f := testkit.Must(detect.Fit(t.Context(), rows[:len(c.Group)], slices.Max(c.Class)+1))(t)
		outside := testkit.Must(f.Model.Read(synthetic.Samples(rows[len(c.Group):])))(t)

		if len(c.Problems) != len(f.Scores) {
			t.Fatalf("the reference has %d problems, and the fit %d", len(c.Problems), len(f.Scores))
		}
		for problem, wanted := range c.Problems {
			for _, part := range []detect.Part{detect.Image, detect.Texture} {
				var fit, withAll, withoutThree []float64
				for _, scores := range f.Scores[problem] {
					fit = append(fit, scores.Probe[part])
				}
				for _, r := range outside {
					withAll = append(withAll, f.Model.Score(&r)[problem].Probe[part])
					withoutThree = append(withoutThree, f.Memory.Score(f.Model, &r, []int{2, 0, -7, 1, 2})[problem].Probe[part])
				}
				want := wanted[part.String()]
				got := slices.Concat(fit, withAll, withoutThree)
				if far := floats.Distance(got, slices.Concat(want.Fit, want.WithAll, want.WithoutThree), 2); !(far < 1e-4) {
					t.Errorf("width %d, problem %d: the %s probe is %g from scikit-learn's", len(c.Vectors[0]), problem, part, far)
				}
			}
		}
	}
}

// cuedRows has a look, a topic and a phrase, each in 20 rows of class 1, and groups of many sizes.
func cuedRows(classes int) []detect.Row {
	source := synthetic.New(1, 40)
	rows := source.Rows(360, classes)
	look, topic := source.Vector(), source.Vector()
	for k := range 60 {
		row := &rows[k*classes+1]
		switch k % 3 {
		case 0:
			row.Vectors[detect.Texture] = synthetic.Plus(row.Vectors[detect.Texture], 3, look)
		case 1:
			row.Vectors[detect.Text] = synthetic.Plus(row.Vectors[detect.Text], 3, topic)
		default:
			row.Caption += "!"
		}
	}
	for i := 250; i < len(rows); i++ {
		rows[i].Group = 1000 + int(math.Sqrt(float64(i-250)))
	}
	return rows
}

func TestMotifsFindRareCues(t *testing.T) {
	f := testkit.Must(detect.Fit(t.Context(), cuedRows(2), 2))(t)
	for family := range detect.Families {
		var cued, others []float64
		for i, scores := range f.Scores[0] {
			if i < 120 && i%6 == 2*int(family)+1 {
				cued = append(cued, scores.Motif[family])
			} else {
				others = append(others, scores.Motif[family])
			}
		}
		if got, usual := stat.Mean(cued, nil), stat.Mean(others, nil); got < usual+2 {
			t.Errorf("family %d gives its cue %.2f, and other rows %.2f", family, got, usual)
		}
	}
}

func TestASavedModelScoresACopyAsItsFitRow(t *testing.T) {
	rows := cuedRows(3)
	f := testkit.Must(detect.Fit(t.Context(), rows, 3))(t)
	model, memory := testkit.Saved(t, f.Model), testkit.Saved(t, f.Memory)
	for i, row := range rows {
		alone := testkit.Must(model.Read([]detect.Sample{row.Sample}))(t)
		for problem, got := range memory.Score(model, &alone[0], []int{row.Group}) {
			if got != f.Scores[problem][i] {
				t.Fatalf("row %d, problem %d: alone it scores\n%v, and in the fit\n%v", i, problem, got, f.Scores[problem][i])
			}
		}
	}
}

func TestTheNumberOfCoresChangesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := testkit.Must(detect.Fit(t.Context(), cuedRows(2), 2))(t)
	runtime.GOMAXPROCS(5)
	five := testkit.Must(detect.Fit(t.Context(), cuedRows(2), 2))(t)
	if !reflect.DeepEqual(one, five) {
		t.Error("one core and five fit different values")
	}
}

func TestMatchRisesWithTheClass(t *testing.T) {
	rows := synthetic.New(2, 32).Rows(100, 2)
	for i := 0; i < len(rows); i += 2 {
		rows[i].Vectors[detect.Text] = rows[i].Vectors[detect.Image]
		rows[i+1].Vectors[detect.TextCore] = rows[i+1].Vectors[detect.ImageCore]
	}
	scores := testkit.Must(detect.Fit(t.Context(), rows, 2))(t).Scores[0]
	if scores[0].Match > -0.8 || scores[1].CoreMatch < 0.8 {
		t.Errorf("a matching pair of class 0 has %v, and matching cores of class 1 have %v", scores[0].Match, scores[1].CoreMatch)
	}
}

func TestAPartThatSomeRowLacksIsNotUsed(t *testing.T) {
	rows := cuedRows(2)
	rows[7].Vectors[detect.Texture] = nil
	rows[9].Vectors[detect.TextCore] = nil
	f := testkit.Must(detect.Fit(t.Context(), rows, 2))(t)
	if s := f.Scores[0][1]; s.Probe[detect.Texture] != 0 || s.CoreMatch != 0 || s.Probe[detect.Image] == 0 {
		t.Errorf("the scores are %+v", s)
	}
	testkit.Must(f.Model.Read(synthetic.Samples(rows[7:10])))(t)

	rows[0].Vectors[detect.ImageRest] = nil
	_, err := f.Model.Read(synthetic.Samples(rows[:1]))
	testkit.WantError(t, err, "image rest", "0 values", "expect 40")
}

func TestFitStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := detect.Fit(ctx, cuedRows(2), 2)
	testkit.WantError(t, err, "canceled")
}
