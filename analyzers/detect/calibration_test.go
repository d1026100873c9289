package detect

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/modality-bias-eval/modbias/internal/testkit"
)

type scipyCase struct {
	Sign, Logits []float64
	Scores       [][]float64
	Columns      int
}

func (c scipyCase) sources() []CalibratorSource {
	return []CalibratorSource{
		{"a", []CalibratorInput{{c.Scores[0], Hinged}, {c.Scores[1], Line}}},
		{"b", []CalibratorInput{{c.Scores[2], AsIs}}},
		{"useless", []CalibratorInput{{c.Scores[3], Hinged}, {c.Scores[4], Hinged}}},
	}
}

func apart(rows int) []int {
	group := make([]int, rows)
	for i := range group {
		group[i] = i
	}
	return group
}

func TestFitEqualsAFullSearchWithSciPy(t *testing.T) {
	for _, c := range testkit.ReadJSON[[]scipyCase](t, "testdata", "calibration.json") {
		got := testkit.Saved(t, Calibrate(c.sources(), c.Sign, apart(len(c.Sign))))
		if len(got.Columns) != c.Columns {
			t.Fatalf("%d columns entered; want %d", len(got.Columns), c.Columns)
		}
		for i, want := range c.Logits {
			a, b, useless := []float64{c.Scores[0][i], c.Scores[1][i]}, []float64{c.Scores[2][i]}, []float64{c.Scores[3][i], c.Scores[4][i]}
			logit := got.Logit(a, b, useless)
			terms := got.Bias + got.Term("a", a...) + got.Term("b", b...)
			if math.Abs(logit-want) > 2e-3 || math.Abs(terms-logit) > 1e-12 || got.Term("useless", useless...) != 0 {
				t.Fatalf("row %d has the logit %v, and terms that add up to %v; want %v", i, logit, terms, want)
			}
		}
	}
}

func TestAWeakScoreHelpsOnlyASourceThatIsKnownToTell(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	sign := slices.Repeat([]float64{-1, 1}, 300)
	score := func(lean float64) (in CalibratorInput) {
		for _, s := range sign {
			in.Values = append(in.Values, lean*s+rng.NormFloat64())
		}
		return in
	}
	strong, weak := score(0.6), score(0.16)
	together := Calibrate([]CalibratorSource{{"text", []CalibratorInput{strong, weak}}}, sign, apart(600))
	split := Calibrate([]CalibratorSource{{"text", []CalibratorInput{strong}}, {"image", []CalibratorInput{weak}}}, sign, apart(600))
	if len(together.Columns) != 2 || len(split.Columns) != 1 {
		t.Errorf("%d columns enter for one source, and %d for two", len(together.Columns), len(split.Columns))
	}
}

func TestCopiesCountOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var sign, score []float64
	for i := range 60 {
		sign = append(sign, float64(i%2*2-1))
		score = append(score, 0.3*sign[i]+rng.NormFloat64())
	}
	sources := []CalibratorSource{{"weak", []CalibratorInput{{slices.Repeat(score, 20), Hinged}}}}
	if c := Calibrate(sources, slices.Repeat(sign, 20), apart(1200)); len(c.Columns) == 0 {
		t.Error("1,200 separate rows do not show a weak score")
	}
	if c := Calibrate(sources, slices.Repeat(sign, 20), slices.Repeat(apart(60), 20)); len(c.Columns) != 0 {
		t.Error("20 copies of 60 rows show a score that the 60 are too few for")
	}
}

// Within a pair, the score differs by the class alone, which is far surer than as many separate rows would be.
func TestRowsPairedByDesignTellMore(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	var sign, score []float64
	var pairs []int
	for pair := range 100 {
		shared := rng.NormFloat64()
		sign = append(sign, 1, -1)
		score = append(score, shared+0.25, shared-0.25)
		pairs = append(pairs, pair, pair)
	}
	sources := []CalibratorSource{{"paired", []CalibratorInput{{score, Line}}}}
	if len(Calibrate(sources, sign, pairs).Columns) != 1 || len(Calibrate(sources, sign, apart(200)).Columns) != 0 {
		t.Error("the score should enter for pairs, and not for separate rows")
	}
}

func TestAScoreThatMostRowsShareKeepsASoundScale(t *testing.T) {
	sign, score := make([]float64, 200), make([]float64, 200)
	for i := range sign {
		sign[i] = float64(i%2*2 - 1)
		if i < 80 && sign[i] > 0 {
			score[i] = 1
		}
	}
	c := Calibrate([]CalibratorSource{{"a", []CalibratorInput{{score, Hinged}, {make([]float64, 200), Hinged}}}}, sign, apart(200))
	if cued := c.Logit([]float64{1, 0}); !(cued > 2 && cued < 10) {
		t.Errorf("a cued row has the logit %v", cued)
	}
}

func BenchmarkFit(b *testing.B) {
	const rows = 20000
	rng := rand.New(rand.NewPCG(3, 3))
	sign := slices.Repeat([]float64{-1, 1}, rows/2)
	inputs := make([]CalibratorInput, 8)
	for k := range inputs {
		for _, s := range sign {
			inputs[k].Values = append(inputs[k].Values, 0.3*s+rng.NormFloat64())
		}
	}
	for b.Loop() {
		Calibrate([]CalibratorSource{{"all", inputs}}, sign, apart(rows))
	}
}

// The rows that have the cue are most of the data, but it is still they that have the evidence.
func TestACueInMostOfTheLargerClassIsEvidenceForIt(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	const cued, larger, all = 360, 400, 500
	sign, scores := make([]float64, all), make([]float64, all)
	for i := range all {
		sign[i], scores[i] = -1, 0.1*rng.NormFloat64()
		if i < larger {
			sign[i] = 1
		}
		if i < cued {
			scores[i] += 4
		}
	}
	for _, form := range []Form{Hinged, AsIs} {
		c := Calibrate([]CalibratorSource{{"a", []CalibratorInput{{scores, form}}}}, sign, apart(all))
		if with, without := c.Term("a", 4), c.Term("a", 0); with < 4 || math.Abs(without) > 0.5 {
			t.Errorf("in form %d, the cue adds %.1f to the log-odds, and its absence %.1f", form, with, without)
		}
	}
}
