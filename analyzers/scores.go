package analyzers

// Scores holds everything that is measured for one sample. All is signed toward the sample's own class.
// Columns says what each field means.
type Scores struct {
	PImage, PText, PBoth                   float64
	CorrectImage, CorrectText, CorrectBoth float64

	PhiImage, PhiText, GapBenefit float64
	PaperPhiImage, PaperPhiText   float64

	FlowImage, FlowText, FlowMatch, GapFlow float64
	SumImage, SumText                       float64
	MeanImage, MeanText, MaxImage, MaxText  float64

	CausalImage, CausalText, CausalCross, GapCausal float64
	NDEContext, NDEEntity, TIEEntity                float64
	TIEWords, NDEWords, NDERest                     float64
}

// Column is one score, as files name it.
type Column struct {
	Name string
	View string // that computes it; empty for the detectors, which every run has
	Of   func(*Scores) *float64
}

// Columns lists the scores in the order of samples.csv. docs/files.md gives their meaning.
func Columns() []Column {
	return []Column{
		{"p_image", "", func(s *Scores) *float64 { return &s.PImage }},
		{"p_text", "", func(s *Scores) *float64 { return &s.PText }},
		{"p_both", "", func(s *Scores) *float64 { return &s.PBoth }},
		{"correct_image", "", func(s *Scores) *float64 { return &s.CorrectImage }},
		{"correct_text", "", func(s *Scores) *float64 { return &s.CorrectText }},
		{"correct_both", "", func(s *Scores) *float64 { return &s.CorrectBoth }},

		{"gap_benefit", Benefit, func(s *Scores) *float64 { return &s.GapBenefit }},
		{"phi_image", Benefit, func(s *Scores) *float64 { return &s.PhiImage }},
		{"phi_text", Benefit, func(s *Scores) *float64 { return &s.PhiText }},
		{"paper_phi_image", Benefit, func(s *Scores) *float64 { return &s.PaperPhiImage }},
		{"paper_phi_text", Benefit, func(s *Scores) *float64 { return &s.PaperPhiText }},

		{"gap_flow", Flow, func(s *Scores) *float64 { return &s.GapFlow }},
		{"flow_image", Flow, func(s *Scores) *float64 { return &s.FlowImage }},
		{"flow_text", Flow, func(s *Scores) *float64 { return &s.FlowText }},
		{"flow_match", Flow, func(s *Scores) *float64 { return &s.FlowMatch }},
		{"s_it", Flow, func(s *Scores) *float64 { return &s.SumImage }},
		{"s_tt", Flow, func(s *Scores) *float64 { return &s.SumText }},
		{"s_it_mean", Flow, func(s *Scores) *float64 { return &s.MeanImage }},
		{"s_tt_mean", Flow, func(s *Scores) *float64 { return &s.MeanText }},
		{"s_it_max", Flow, func(s *Scores) *float64 { return &s.MaxImage }},
		{"s_tt_max", Flow, func(s *Scores) *float64 { return &s.MaxText }},

		{"gap_causal", Causal, func(s *Scores) *float64 { return &s.GapCausal }},
		{"causal_image", Causal, func(s *Scores) *float64 { return &s.CausalImage }},
		{"causal_text", Causal, func(s *Scores) *float64 { return &s.CausalText }},
		{"causal_cross", Causal, func(s *Scores) *float64 { return &s.CausalCross }},
		{"nde_c", Causal, func(s *Scores) *float64 { return &s.NDEContext }},
		{"nde_e", Causal, func(s *Scores) *float64 { return &s.NDEEntity }},
		{"tie_e", Causal, func(s *Scores) *float64 { return &s.TIEEntity }},
		{"tie_w", Causal, func(s *Scores) *float64 { return &s.TIEWords }},
		{"nde_w", Causal, func(s *Scores) *float64 { return &s.NDEWords }},
		{"nde_r", Causal, func(s *Scores) *float64 { return &s.NDERest }},
	}
}

// confident is the probability from which a detector counts as having solved a sample.
const confident = 0.7

// Kind says which case of MB the scores show.
func (s *Scores) Kind() Kind {
	switch {
	case max(s.PImage, s.PText) >= confident:
		return Either
	case s.PBoth >= confident:
		return NeedsBoth
	}
	return Unsolved
}
