// Package detect learns to tell a class from stored features, never from a sample's own group.
//
// Probes see a cue that is common. Motifs see one that is in a few rows of a hundred, which a probe would average
// away. Fit learns both; Model.Read and then Model.Score or FitState.Score give any row its raw scores. A Calibrator
// turns those into log-odds, and a FlowNetwork is the attention detector of the flow view.
// A row's scores depend neither on the rows that are read with it nor on the number of cores.
package detect

import "github.com/modality-bias-eval/modbias/analyzers/phrases"

// Part is one of a sample's vectors.
type Part int

// The parts. Image and Text are needed, and any other may be missing.
const (
	Image Part = iota
	Text
	Texture
	ImageCore
	ImageRest
	TextCore
	TextRest
	Spelling // made here, from the caption
	Parts    // how many there are
)

func (p Part) String() string {
	return [...]string{"image", "text", "texture", "image core", "image rest", "text core", "text rest", "spelling"}[p]
}

// Family is a kind of motif. The motifs of a family are weighed together, and give one score.
type Family int

// The families.
const (
	Looks    Family = iota // pictures that are alike in their embedding, or in their texture
	Topics                 // captions that are alike in their embedding
	Phrases                // captions that share a run of words, marks or shapes
	Families               // how many there are
)

// lookParts lists the parts whose looks make up a family, in the order in which they are numbered.
var lookParts = [Families][]Part{Looks: {Image, Texture}, Topics: {Text}}

// Sample is what is scored.
type Sample struct {
	Caption string
	Vectors [Parts][]float32   // of its first picture and window
	Further [Parts][][]float32 // of any others
}

// Row is a sample to learn from.
type Row struct {
	Sample
	Class int // from 0
	Group int // any id
}

// Scores are a sample's raw scores in one problem. Larger values speak for the problem's class.
// The score of a missing part is 0.
type Scores struct {
	Probe            [Parts]float64
	Extreme          [Parts]float64    // see pieces.go; 0 unless some fit row has several pieces
	Match, CoreMatch float64           // how well image and caption, or their cores, agree
	Motif            [Families]float64 // in log odds
}

// Model reads samples, and scores those that have no copy among the fit rows. It is plain data.
type Model struct {
	PartSpaces [Parts]Space
	Speller    Speller
	Vocabulary phrases.Vocabulary
	// Problems has one problem for each class against the others. Two classes need only that of class 1.
	Problems []Problem
}

// Space is what was learned of one part without the classes. That of a missing part is empty.
type Space struct {
	Centring   Centring
	Components Components
	Looks      LookFinder
	Several    bool // some fit row has several pieces
}

// Problem is what was learned of one class against the others.
type Problem struct {
	Class                    int
	PartProbes               [Parts]Probe
	MatchSign, CoreMatchSign float64
	Motifs                   [Families]MotifWeights
}

// FitState is what it takes to leave groups of fit rows out of a Model. It is plain data, but grows with the fit
// rows, and can be dropped if no sample will need that.
type FitState struct {
	Groups   Partition
	PartData [Parts]ProbeData
	PartFits [][Parts]ProbeFit // by problem
	Motifs   [Families]MotifCounts
}

// Width is the length of the part's vectors, or 0 if the model does without the part.
func (s *Space) Width() int { return len(s.Centring.Mean) }

// hasLooks also tells the parts whose pieces are scored one by one.
func hasLooks(part Part) bool { return part == Image || part == Texture || part == Text }

// motifCount is how many motifs a family has.
func (m *Model) motifCount(family Family) int {
	if family == Phrases {
		return len(m.Vocabulary.Keys)
	}
	count := 0
	for _, part := range lookParts[family] {
		count += m.PartSpaces[part].Looks.Count()
	}
	return count
}
