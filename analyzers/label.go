package analyzers

import "strings"

// Label is a sample's bias.
type Label string

// The three labels.
const (
	UI Label = "UI" // the image alone gives the class away
	MB Label = "MB" // neither modality dominates
	UT Label = "UT" // the text alone gives the class away
)

// Labels lists the labels in the order of every table.
func Labels() [3]Label { return [3]Label{UI, MB, UT} }

// Index is the label's place in Labels.
func (l Label) Index() int {
	switch l {
	case UI:
		return 0
	case UT:
		return 2
	}
	return 1
}

// ParseLabel reads a label or its long name, such as "uni-image" or "modality balance", in any letter case.
func ParseLabel(text string) (Label, bool) {
	switch strings.NewReplacer("-", "", "_", "", " ", "", "\u00a0", "").Replace(strings.ToLower(text)) {
	case "ui", "uniimage", "unimodalimage", "imageonly", "imagealone", "image":
		return UI, true
	case "mb", "modalitybalance", "modalitybalanced", "balance", "balanced":
		return MB, true
	case "ut", "unitext", "unimodaltext", "textonly", "textalone", "text":
		return UT, true
	}
	return "", false
}

// Kind tells apart cases that share a label.
type Kind string

// The kinds. A sample that is UI or UT by its scores has none.
const (
	Either    Kind = "either"     // MB, though one modality alone gives the class a probability of 0.7 or more
	NeedsBoth Kind = "needs-both" // MB, and only the joint detector reaches 0.7; one modality may still favour the class
	Unsolved  Kind = "unsolved"   // MB, and no detector reaches 0.7
	Repeat    Kind = "repeat"     // labelled for an image or caption that recurs with one class
)

// Kinds lists the kinds.
func Kinds() []Kind { return []Kind{Either, NeedsBoth, Unsolved, Repeat} }

// The views, by name.
const (
	Benefit = "benefit"
	Flow    = "flow"
	Causal  = "causal"
)

// Views lists the views, in the order in which they break ties.
func Views() []string { return AllViews.Names() }
