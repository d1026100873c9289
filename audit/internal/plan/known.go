package plan

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/copies"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Known is what a plan remembers of the rows that can be learned from, so that other rows can be looked up among
// them. It is plain data.
type Known struct {
	Classes     []string
	Fitted      int            // rows
	GroupCounts map[string]int // as in Plan
	Groups      map[Tie]int    // the Row.Group of each image, caption and tag
	Shortcuts   map[Tie]bool   // the images and captions that are themselves shortcuts
}

// Tie is a hash of something that rows can share: an image, a caption or a tag.
type Tie [16]byte

// tag is the kind of a row's tag, after the two modalities.
const tag = 2

func tieOf(kind features.Modality, value string) Tie {
	sum := sha256.Sum256(fmt.Append(nil, int(kind), ":", value))
	return Tie(sum[:len(Tie{})])
}

// tiesOf yields a row's ties, each with its kind.
func tiesOf(s *dataset.Sample) iter.Seq2[features.Modality, Tie] {
	return func(yield func(features.Modality, Tie) bool) {
		for kind, values := range [][]string{imageKeys(s), {captionKey(s.Text)}, {s.Group}} {
			for _, value := range values {
				if !yield(features.Modality(kind), tieOf(features.Modality(kind), value)) {
					return
				}
			}
		}
	}
}

// remember knows the given rows, and the repeats of the set that is learned from.
func (p *Plan) remember(rows []int) *Known {
	k := &Known{Classes: p.Classes, Fitted: len(p.Fit), GroupCounts: p.GroupCounts, Groups: map[Tie]int{}, Shortcuts: map[Tie]bool{}}
	for _, row := range rows {
		for _, t := range tiesOf(p.Samples[row]) {
			k.Groups[t] = p.Rows[row].Group
		}
	}
	delete(k.Groups, tieOf(tag, ""))
	for _, repeat := range p.learned {
		t := tieOf(repeat.Modality, repeat.Value)
		if repeat.Shortcut {
			k.Shortcuts[t] = true
		}
		if repeat.Widespread {
			delete(k.Groups, t)
		}
	}
	return k
}

// Known is what must be saved with the detectors. It also has the rows that a capped fit leaves out, so that their
// copies are recognised.
func (p *Plan) Known() *Known { return p.remember(p.eligible) }

// Unfitted gives the sketches of the labelled rows that could have been learned from, and were not.
func (p *Plan) Unfitted(results []scoring.Result) (sketches []copies.Sketches) {
	for i, row := range p.Label {
		if _, eligible := slices.BinarySearch(p.eligible, row); eligible && results[i].Sketches != nil {
			sketches = append(sketches, *results[i].Sketches)
		}
	}
	return sketches
}

// lookUp finds each row of the data among the known rows, by itself. So a row gets the same label whichever rows are
// labelled with it.
func (p *Plan) lookUp(k *Known) {
	for row, s := range p.Samples {
		if row < p.dataRows {
			p.Rows[row].Group = -1 - row // no known row has it
		}
		for kind, t := range tiesOf(s) {
			if k.Shortcuts[t] {
				p.force(kind, string(t[:]), row)
			}
			if group, tied := k.Groups[t]; tied && row < p.dataRows {
				p.Rows[row].Twins = append(p.Rows[row].Twins, group)
			}
		}
	}
	for i, repeat := range p.repeats {
		p.repeats[i].Shortcut = k.Shortcuts[tieOf(repeat.Modality, repeat.Value)]
	}
}

// Against plans for detectors that an earlier run has fitted. Nothing is learned, so a single row is enough. The rows
// of a class that the detectors do not know are dropped.
func Against(data *dataset.Set, known *Known, sample int, seed int64) (*Plan, error) {
	found := data.Classes()
	err := data.Drop(func(s *dataset.Sample) (reason, detail string) {
		if slices.Contains(known.Classes, s.Class) {
			return "", ""
		}
		return "unknown class", "the detectors know " + safe.List(known.Classes)
	})
	if err != nil {
		return nil, err
	}
	if len(data.Samples) == 0 {
		return nil, fault.Errorf(dataset.ErrUnusable, "%s: its classes (%s) are not among those that the detectors know (%s); give it the same class names",
			data.Sources[0].Path, dataset.Tally(found), safe.List(known.Classes))
	}

	p := &Plan{Data: data, Classes: known.Classes, GroupCounts: known.GroupCounts, borrowed: known, sample: sample, seed: seed}
	p.list()
	p.ShownGroup, p.repeats = detect.GroupExact(p.content())
	p.lookUp(known)
	p.choose(sample, seed)
	return p, nil
}

// Borrows tells whether the plan is for another run's detectors.
func (p *Plan) Borrows() bool { return p.borrowed != nil }

// Fitted is how many rows the detectors learn from, or have learned from in another run.
func (p *Plan) Fitted() int {
	if p.Borrows() {
		return p.borrowed.Fitted
	}
	return len(p.Fit)
}

// withBorrowedPlaces is WithPlaces where no row is in the fit. Any copy of the other run's rows counts as a near copy,
// since whoever screens new rows wants to know of it.
func (p *Plan) withBorrowedPlaces(results []scoring.Result) *Plan {
	placed := *p
	placed.Places = slices.Repeat([]scoring.Place{scoring.Unrelated}, len(p.Rows))
	for i, row := range p.Label {
		_, repeat := p.Forced[row]
		placed.Places[row] = results[i].Place
		copied := results[i].Copy || repeat
		for kind, t := range tiesOf(p.Samples[row]) {
			_, known := p.borrowed.Groups[t]
			copied = copied || known && kind != tag
		}
		placed.Places[row].NearCopy = copied
	}
	placed.settle()
	return &placed
}
