package analyzers

import "github.com/modality-bias-eval/modbias/internal/views"

// Scores holds everything that is measured for one sample, in float64 fields such as PImage, PText, PBoth, GapBenefit,
// GapFlow and GapCausal. All is signed toward the sample's own class. Columns gives each score by its name in files.
type Scores views.Scores

// Column is one score, as files name it.
type Column struct {
	Name string
	View string // that computes it; empty for the detectors, which every run has
	Of   func(*Scores) *float64
}

// Columns lists the scores in the order of samples.csv. docs/files.md gives their meaning.
func Columns() []Column {
	var all []Column
	add := func(view string, columns []views.Column) {
		for _, c := range columns {
			all = append(all, Column{c.Name, view, func(s *Scores) *float64 { return c.Of((*views.Scores)(s)) }})
		}
	}
	add("", views.Set{}.Columns())
	for _, view := range views.Table {
		add(view.Name, view.Columns)
	}
	return all
}

// Kind says which case of MB the scores show.
func (s *Scores) Kind() Kind {
	switch {
	case max(s.PImage, s.PText) >= views.Confident:
		return Either
	case s.PBoth >= views.Confident:
		return NeedsBoth
	}
	return Unsolved
}
