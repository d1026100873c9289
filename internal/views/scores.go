package views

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

	added *addedScore // those of views that have no fields here
}

// addedScore is a list, since a map would stop programs that use == on Scores from compiling. As with a map, copies
// of a Scores share it.
type addedScore struct {
	name  string
	value float64
	next  *addedScore
}

// Column is one score, as files name it.
type Column struct {
	Name string
	Of   func(*Scores) *float64
}

// NewColumn makes a column that needs no field in Scores, so that a new view can be written in a file of its own.
func NewColumn(name string) Column {
	return Column{name, func(s *Scores) *float64 {
		for score := s.added; score != nil; score = score.next {
			if score.name == name {
				return &score.value
			}
		}
		s.added = &addedScore{name: name, next: s.added}
		return &s.added.value
	}}
}
