package shortcuts

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers/copies"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/internal/synthetic"
	"github.com/modality-bias-eval/modbias/internal/testkit"
)

// analysis is all the steps from rows to shortcuts, with one detector for each modality.
type analysis struct {
	fitted    *detect.Fitted
	own       [][2]float64
	shortcuts []Shortcut
}

func analyse(t *testing.T, rows []detect.Row, classes int) analysis {
	t.Helper()
	embeddings := make([]copies.Row, len(rows))
	exact := make([]int, len(rows))
	for i, row := range rows {
		embeddings[i].Embeddings = [2][]float32{row.Vectors[detect.Image], row.Vectors[detect.Text]}
		exact[i] = row.Group
	}
	for i, group := range testkit.Must(copies.Join(t.Context(), embeddings, exact))(t).Group {
		rows[i].Group = group
	}
	a := analysis{fitted: testkit.Must(detect.Fit(t.Context(), rows, classes))(t), own: make([][2]float64, len(rows))}
	for problem := range a.fitted.Scores {
		a.detect(problem, 0, func(s detect.Scores) []float64 {
			return []float64{s.Probe[detect.Image], s.Probe[detect.Texture], s.Motif[detect.Looks]}
		}, detect.Hinged, detect.Hinged, detect.AsIs)
		a.detect(problem, 1, func(s detect.Scores) []float64 {
			return []float64{s.Probe[detect.Text], s.Motif[detect.Topics], s.Motif[detect.Phrases]}
		}, detect.Hinged, detect.AsIs, detect.AsIs)
	}
	a.shortcuts = testkit.Saved(t, testkit.Must(Find(t.Context(), a.fitted, a.own))(t))
	return a
}

func (a *analysis) detect(problem, modality int, pick func(detect.Scores) []float64, forms ...detect.Form) {
	f := a.fitted
	inputs := make([]detect.CalibratorInput, len(forms))
	sign := slices.Repeat([]float64{-1}, len(f.Classes))
	for i, scores := range f.Scores[problem] {
		for k, score := range pick(scores) {
			inputs[k] = detect.CalibratorInput{Values: append(inputs[k].Values, score), Form: forms[k]}
		}
		if f.Classes[i] == f.Model.Problems[problem].Class {
			sign[i] = 1
		}
	}
	c := detect.Calibrate([]detect.CalibratorSource{{Inputs: inputs}}, sign, f.Memory.Groups.Of)
	for i, scores := range f.Scores[problem] {
		if sign[i] > 0 || len(f.Scores) == 1 {
			a.own[i][modality] = 1 / (1 + math.Exp(-sign[i]*c.Logit(pick(scores))))
		}
	}
}

// knowsNothing says whether both detectors say 50% of every row, and nothing is named.
func (a *analysis) knowsNothing() bool {
	return len(a.shortcuts) == 0 && !slices.ContainsFunc(a.own, func(p [2]float64) bool { return p != [2]float64{0.5, 0.5} })
}

// In every other draw each picture comes four times, with small changes and always in one class.
func TestCoinTossesShowNoBias(t *testing.T) {
	t.Parallel()
	const draws = 30
	biased := 0
	for draw := range draws {
		source := synthetic.New(uint64(draw), 64)
		rows := source.Rows(100+5*draw, 2)
		rate := []float64{0.5, 0.3, 0.1}[draw%3]
		for i := range rows {
			rows[i].Class = 0
			if source.Float64() < rate {
				rows[i].Class = 1
			}
			if draw%2 == 1 {
				original := rows[i/4*4]
				rows[i].Class = original.Class
				rows[i].Vectors[detect.Image] = synthetic.Plus(original.Vectors[detect.Image], 0.3, source.Vector())
			}
		}
		if a := analyse(t, rows, 2); !a.knowsNothing() {
			biased++
		}
	}
	if biased > 1 {
		t.Errorf("%d of %d draws show bias", biased, draws)
	}
}

func TestDegenerateRowsShowNoBias(t *testing.T) {
	t.Parallel()
	constant := slices.Repeat([]float32{0.3}, 32)
	allParts := func(v []float32) [detect.Parts][]float32 {
		return [detect.Parts][]float32(slices.Repeat([][]float32{v}, int(detect.Parts)))
	}
	for name, spoil := range map[string]func(i int, row *detect.Row){
		"nothing but noise": func(int, *detect.Row) {},
		"one caption":       func(_ int, r *detect.Row) { r.Caption, r.Vectors[detect.Text] = "the same", constant },
		"no caption":        func(_ int, r *detect.Row) { r.Caption = "" },
		"a huge caption":    func(_ int, r *detect.Row) { r.Caption = strings.Repeat("a! ", 1<<14) },
		"one image":         func(_ int, r *detect.Row) { r.Vectors[detect.Image], r.Vectors[detect.Texture] = constant, constant },
		"no texture":        func(_ int, r *detect.Row) { r.Vectors[detect.Texture] = nil },
		"constant features": func(_ int, r *detect.Row) { r.Vectors = allParts(constant) },
		"features of zeros": func(_ int, r *detect.Row) { r.Vectors = allParts(make([]float32, 32)) },
		"a width of one":    func(_ int, r *detect.Row) { r.Vectors = allParts(r.Vectors[0][:1]) },
		"one group":         func(_ int, r *detect.Row) { r.Group = 0 },
		"a group a class":   func(_ int, r *detect.Row) { r.Group = r.Class },
		"one class's group": func(i int, r *detect.Row) { r.Group = i * r.Class },
		"one class":         func(_ int, r *detect.Row) { r.Class = 0 },
		"a class of one":    func(i int, r *detect.Row) { r.Class = min(i, 1) },
	} {
		for _, count := range []int{2, 20, 120} {
			rows := synthetic.New(7, 32).Rows(count, 2)
			for i := range rows {
				spoil(i, &rows[i])
			}
			a := analyse(t, rows, 2)
			if !a.knowsNothing() {
				t.Errorf("%s, %d rows: the detectors say %v, and name %d shortcuts", name, count, a.own[:2], len(a.shortcuts))
			}
			model := testkit.Saved(t, a.fitted.Model)
			reading := testkit.Must(model.Read(synthetic.Samples(rows[:1])))(t)[0]
			for _, s := range append(model.Score(&reading), a.fitted.Scores[0]...) {
				values := slices.Concat(s.Probe[:], s.Motif[:], []float64{s.Match, s.CoreMatch})
				if slices.ContainsFunc(values, func(v float64) bool { return !(math.Abs(v) < 100) }) {
					t.Fatalf("%s, %d rows: the scores are %+v", name, count, s)
				}
			}
		}
	}
}
