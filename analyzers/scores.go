package analyzers

// Scores holds everything that is measured for one sample. What has a sign is signed toward the sample's own class.
// docs/files.md gives the meaning of each score.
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

	// Spare is room for a view that is being tried out, so that it can be written in one file.
	Spare [4]float64
}

// Column is one score, as files name it.
type Column struct {
	Name string
	Of   func(*Scores) *float64
}

// Columns lists the scores in the order of samples.csv.
func Columns() []Column { return AllViews.Columns() }

// Kind says which case of MB the scores show.
func (s *Scores) Kind() Kind {
	switch {
	case max(s.PImage, s.PText) >= Confident:
		return Either
	case s.PBoth >= Confident:
		return NeedsBoth
	}
	return Unsolved
}
