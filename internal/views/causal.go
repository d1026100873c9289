package views

import (
	"context"
	"math"

	"github.com/modality-bias-eval/modbias/internal/detect"
)

// Causal follows a sample's class along five paths: from the image's context C and core entity E, from the caption's
// core words W and its rest R, and from the fusion F of the two cores.
//
// Blocking a path gives its input the mean, at which a calibrated term is 0.
var Causal = View{
	Name:  "causal",
	Needs: Needs{Masked: true},
	Columns: []Column{
		{"gap_causal", func(s *Scores) *float64 { return &s.GapCausal }},
		{"causal_image", func(s *Scores) *float64 { return &s.CausalImage }},
		{"causal_text", func(s *Scores) *float64 { return &s.CausalText }},
		{"causal_cross", func(s *Scores) *float64 { return &s.CausalCross }},
		{"nde_c", func(s *Scores) *float64 { return &s.NDEContext }},
		{"nde_e", func(s *Scores) *float64 { return &s.NDEEntity }},
		{"tie_e", func(s *Scores) *float64 { return &s.TIEEntity }},
		{"tie_w", func(s *Scores) *float64 { return &s.TIEWords }},
		{"nde_w", func(s *Scores) *float64 { return &s.NDEWords }},
		{"nde_r", func(s *Scores) *float64 { return &s.NDERest }},
	},
	Fit:      fitCausal,
	Scorer:   causalScorer{},
	Gap:      func(s *Scores) float64 { return s.GapCausal },
	PaperGap: paperCausal,
	Shared:   func(s *Scores, _ float64) float64 { return dampedShared(s.CausalImage, s.CausalText, s.CausalCross) },
}

// The paths, by the paper's letters.
const (
	pathC = iota
	pathE
	pathW
	pathR
	pathF
)

func paths(s detect.Signals) []float64 {
	p := s.Probe
	return []float64{pathC: p[detect.ImageRest], pathE: p[detect.ImageCore], pathW: p[detect.TextCore], pathR: p[detect.TextRest], pathF: s.CoreMatch}
}

type causalScorer struct {
	All      *detect.Calibration
	Fusion   *detect.Calibration        // over E, W and their match
	Branches [pathF]*detect.Calibration // over each of the other paths alone
}

func fitCausal(_ context.Context, t Training) (Scorer, error) {
	on := func(chosen ...int) *detect.Calibration {
		return detect.Calibrate(t.Problem, func(i int) (scores []float64) {
			all := paths(t.Signals[i])
			for _, path := range chosen {
				scores = append(scores, all[path])
			}
			return scores
		})
	}
	c := causalScorer{All: on(pathC, pathE, pathW, pathR, pathF), Fusion: on(pathE, pathW, pathF)}
	for path := range c.Branches {
		c.Branches[path] = on(path)
	}
	return c, nil
}

func (c causalScorer) Score(s Sample, out *Scores) {
	x := paths(s.Signals)
	term := func(path int) float64 { return s.Sign * c.All.Term(path, x[path]) }
	out.CausalImage = term(pathC) + term(pathE)
	out.CausalText = term(pathW) + term(pathR)
	out.CausalCross = term(pathF)
	out.GapCausal = DampedGap(out.CausalImage, out.CausalText, out.CausalCross)

	// The paper's output is F + Σ tanh(branch). A direct effect is what opening one branch adds to it.
	direct := func(path int) float64 {
		branch := c.Branches[path]
		return s.Sign * (math.Tanh(branch.Logit(x[path])) - math.Tanh(branch.Bias))
	}
	out.NDEContext, out.NDEEntity = direct(pathC), direct(pathE)
	out.NDEWords, out.NDERest = direct(pathW), direct(pathR)

	// An indirect effect is what a core adds through F: its own term there, and its match with the other core.
	match := c.Fusion.Term(2, x[pathF])
	out.TIEEntity = s.Sign * (c.Fusion.Term(0, x[pathE]) + match)
	out.TIEWords = s.Sign * (c.Fusion.Term(1, x[pathW]) + match)
}

// paperCausal follows the path with the largest effect, if any is positive.
func paperCausal(s *Scores, _ string) float64 {
	image := max(s.NDEContext, s.NDEEntity)
	cross := max(s.TIEEntity, s.TIEWords)
	text := max(s.NDEWords, s.NDERest)
	switch {
	case image > 0 && image >= max(cross, text):
		return 1
	case text > 0 && text > cross:
		return -1
	}
	return 0
}
