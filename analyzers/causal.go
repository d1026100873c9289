package analyzers

import (
	"context"
	"math"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/models/features"
)

// CausalView follows a sample's class along five paths: from the image's context C and core entity E, from the caption's
// core words W and its rest R, and from the fusion F of the two cores.
//
// Blocking a path gives its input the typical value, at which a calibrated term is 0.
var CausalView = View{
	Name:  "causal",
	Needs: features.Needs{Masked: true},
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
	Average:  func(s, mean *Scores) { s.setCausal(mean.CausalImage, mean.CausalText, mean.CausalCross) },
	Gap:      func(s *Scores) float64 { return s.GapCausal },
	PaperGap: paperCausal,
	Shared:   func(s *Scores, _ float64) float64 { return dampedShared(s.CausalImage, s.CausalText, s.CausalCross) },
	Finding: func(s *Scores) string {
		return inLogOdds("the paths through the picture", s.CausalImage, "those through the caption", s.CausalText, s.CausalCross)
	},
}

// The branches, by the paper's letters.
const (
	branchC = iota
	branchE
	branchW
	branchR
	branchCount
)

// allPaths joins the two branches of each modality.
func allPaths(raw *detect.Scores) []source {
	p := &raw.Probe
	return []source{fromImage(raw, p[detect.ImageRest], p[detect.ImageCore]), fromText(raw, p[detect.TextCore], p[detect.TextRest]), fromBoth(raw.CoreMatch)}
}

func branches(raw *detect.Scores) []source {
	return []source{
		branchC: fromImage(raw, raw.Probe[detect.ImageRest]),
		branchE: fromImage(raw, raw.Probe[detect.ImageCore]),
		branchW: fromText(raw, raw.Probe[detect.TextCore]),
		branchR: fromText(raw, raw.Probe[detect.TextRest]),
	}
}

// fusion is what F sees: the two cores, and their match.
func fusion(raw *detect.Scores) []source {
	entity := source{name: "entity"}.offer(detect.Line, raw.Probe[detect.ImageCore])
	words := source{name: "words"}.offer(detect.Line, raw.Probe[detect.TextCore])
	return []source{entity, words, fromBoth(raw.CoreMatch)}
}

type causalScorer struct {
	All, Fusion detect.Calibrator
	Branches    [branchCount]detect.Calibrator // over each alone
}

func fitCausal(_ context.Context, t Training) (Scorer, error) {
	c := causalScorer{
		All:    calibrate(t, func(row int) []source { return allPaths(&t.Raw[row]) }),
		Fusion: calibrate(t, func(row int) []source { return fusion(&t.Raw[row]) }),
	}
	for b := range c.Branches {
		c.Branches[b] = calibrate(t, func(row int) []source { return branches(&t.Raw[row])[b : b+1] })
	}
	return c, nil
}

func (c causalScorer) Score(s Sample, out *Scores) {
	evidence := terms(&c.All, allPaths(s.Raw), s.Sign)
	out.setCausal(evidence[0], evidence[1], evidence[2])

	// The paper's output is F + Σ tanh(branch). A direct effect is what opening one branch adds to it.
	sources := branches(s.Raw)
	direct := func(b int) float64 {
		open := logit(&c.Branches[b], sources[b:b+1], s.Sign)
		blocked := s.Sign * c.Branches[b].Bias
		return math.Tanh(open) - math.Tanh(blocked)
	}
	out.NDEContext, out.NDEEntity = direct(branchC), direct(branchE)
	out.NDEWords, out.NDERest = direct(branchW), direct(branchR)

	// An indirect effect is what a core adds through F: its own term there, and its match with the other core.
	fused := terms(&c.Fusion, fusion(s.Raw), s.Sign)
	entity, words, match := fused[0], fused[1], fused[2]
	out.TIEEntity, out.TIEWords = entity+match, words+match
}

func (s *Scores) setCausal(image, text, cross float64) {
	s.CausalImage, s.CausalText, s.CausalCross = image, text, cross
	s.GapCausal = DampedGap(image, text, cross)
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
