package analyzers

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
)

func TestShapleyValues(t *testing.T) {
	for p, want := range map[Values][]float64{ // φ of image and text, calibrated and then by the paper
		{1, 0.5, 1}:     {1.5, 0.5, 1.5, 0.5},
		{0.2, 0.9, 0.9}: {0.4, 1.2, 0.5, 1.5},
		{0.5, 0.5, 1}:   {1, 1, 1, 1},
		{0.6, 0.9, 0.3}: {-0.3, 0.3, 0, 0},
		{0.1, 0.5, 0.4}: {0, 0, 0, 0},
	} {
		s := Scores{PImage: p.Image, PText: p.Text, PBoth: p.Both}
		BenefitView.Scorer.Score(Sample{}, &s)
		if got := []float64{s.PhiImage, s.PhiText, s.PaperPhiImage, s.PaperPhiText, s.GapBenefit}; !floats.EqualApprox(got, append(want, want[0]-want[1]), 1e-12) {
			t.Errorf("%v: got %v, want %v", p, got, want)
		}
	}
}

func TestADetectorThatKnowsNothingIsRightByChance(t *testing.T) {
	var s Scores
	ScoreCorrect([]Values{{0.5, 0.6, 0.1}, {0.5, 0.4, 0.4}, {0.5, 0.2, 0.3}}, 1, &s)
	if s.CorrectImage != 1.0/3 || s.CorrectText != 0 || s.CorrectBoth != 1 {
		t.Errorf("credits %v, %v and %v", s.CorrectImage, s.CorrectText, s.CorrectBoth)
	}
}

// takingTurns is n unrelated rows, whose classes take turns and whose raw scores are 0.
func takingTurns(n int) Training {
	rows := Training{Classes: 2, Raw: make([]detect.Scores, n)}
	for i := range n {
		rows.Sign = append(rows.Sign, float64(i%2*2-1))
		rows.Group = append(rows.Group, i)
		rows.Folds = append(rows.Folds, [detect.Splits]int{i % 5, i / 5 % 5, i / 25 % 5})
	}
	return rows
}

// Only one signal at a time carries the class, so every effect off its path must be exactly 0.
func TestCausalEffectsFollowThePathThatCarriesTheClass(t *testing.T) {
	for name, c := range map[string]struct {
		signal  func(*detect.Scores) *float64
		effects [6]bool // NDE(C), NDE(E), TIE(E), TIE(W), NDE(W), NDE(R)
		label   Label
	}{
		"context": {func(s *detect.Scores) *float64 { return &s.Probe[detect.ImageRest] }, [6]bool{0: true}, UI},
		"entity":  {func(s *detect.Scores) *float64 { return &s.Probe[detect.ImageCore] }, [6]bool{1: true, 2: true}, UI},
		"match":   {func(s *detect.Scores) *float64 { return &s.CoreMatch }, [6]bool{2: true, 3: true}, MB},
		"words":   {func(s *detect.Scores) *float64 { return &s.Probe[detect.TextCore] }, [6]bool{3: true, 4: true}, UT},
		"rest":    {func(s *detect.Scores) *float64 { return &s.Probe[detect.TextRest] }, [6]bool{5: true}, UT},
	} {
		rng, rows := seeded.Rand(0, name), takingTurns(200)
		for i := range rows.Raw {
			for part := range detect.Parts {
				rows.Raw[i].Probe[part] = rng.NormFloat64()
			}
			*c.signal(&rows.Raw[i]) = rows.Sign[i] + 0.1*rng.NormFloat64()
		}
		scorer := kit.Must(CausalView.Learn(t.Context(), rows))(t)
		for i := range rows.Raw {
			var s Scores
			scorer.Score(Sample{Raw: &rows.Raw[i], Sign: rows.Sign[i]}, &s)
			for k, effect := range []float64{s.NDEContext, s.NDEEntity, s.TIEEntity, s.TIEWords, s.NDEWords, s.NDERest} {
				if c.effects[k] && effect < 0.5 || !c.effects[k] && effect != 0 {
					t.Fatalf("%s: row %d has %v for effect %d", name, i, effect, k)
				}
			}
			if got := (Rule{Epsilon: 0.25}).Label(Causal, "", &s); got != c.label {
				t.Fatalf("%s: row %d is %s", name, i, got)
			}
		}
	}
}

const tokenWidth = 6

func randomPair(rng *rand.Rand) (pair features.Pair) {
	for m, n := range []int{9, 5} {
		for range n * tokenWidth {
			pair[m].Vectors = append(pair[m].Vectors, float32(rng.NormFloat64()))
		}
		for range n {
			pair[m].Tokens = append(pair[m].Tokens, features.Token{Attention: 0.1 + rng.Float32()})
		}
	}
	return pair
}

// A third of the rows carry their class in one patch, a third in one word, and a third only in the match.
func TestFlowComesFromThePlantedToken(t *testing.T) {
	const n = 600
	rng, rows := seeded.Rand(0, ""), takingTurns(n)
	for i, sign := range rows.Sign {
		rows.Pairs = append(rows.Pairs, randomPair(rng))
		if i%3 == 2 {
			rows.Raw[i].Match = sign
		} else {
			copy(rows.Pairs[i][i%3].Vectors[3*tokenWidth:], []float32{float32(6 * sign), 6})
		}
	}
	scorer, right, found := kit.Must(FlowView.Learn(t.Context(), rows))(t).(FlowScorer), 0, 0
	for i, sign := range rows.Sign {
		var s Scores
		scorer.Score(Sample{Pair: &rows.Pairs[i], Raw: &rows.Raw[i], Folds: rows.Folds[i], Sign: sign}, &s)
		if (Rule{Epsilon: 0.25}).Label(Flow, "", &s) == []Label{UI, UT, MB}[i%3] {
			right++
		}
		if i%3 < 2 {
			flow := scorer.unseeing(rows.Folds[i])[0].Flow(&rows.Pairs[i])[i%3]
			floats.Scale(sign, flow)
			if floats.MaxIdx(flow) == 3 {
				found++
			}
		}
	}
	if right < n*90/100 || found < n*2/3*95/100 {
		t.Errorf("%d of %d labels are right, and the flow peaks on %d of %d planted tokens", right, n, found, n*2/3)
	}
}
