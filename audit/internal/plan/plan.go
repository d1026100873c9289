// Package plan decides, before anything is encoded, which rows are grouped, learned from and labelled.
package plan

import (
	"maps"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

const (
	// MaxFit is the most rows that detectors learn from.
	MaxFit = 20000
	// mostFitted bounds their memory, in pictures. A thousand bytes of text take about as much as one.
	mostFitted = 2 * MaxFit
	// reserved is how many of the rows in a capped fit each class is sure of.
	reserved = 500
)

// Plan is the part that each row plays. Rows are numbered through the data, and then through the training data.
type Plan struct {
	Data, Train *dataset.Set // Train is nil if detectors learn from Data

	Samples []*dataset.Sample
	Rows    []scoring.Row
	Classes []string // sorted
	Fit     []int    // rows to learn from, in an order that depends on their content and not on the manifests'
	Label   []int    // rows to label
	// Forced holds the label of each row whose image or caption is a repeat that gives a class away.
	Forced map[int]analyzers.Label
	// GroupCounts counts the groups of each class among the rows that can be learned from.
	GroupCounts map[string]int
	// ShownGroup holds each row's group as results show it. With training data it may join more rows than Row.Group,
	// which must not depend on the rows that are being labelled.
	ShownGroup []int
	// Places says how each row stands to the fit rows. It is nil until WithPlaces.
	Places []scoring.Place

	repeated map[int][2]string // by row and modality: what tells its repeat from others
	sample   int               // as given to New
	seed     int64
	dataRows int // how many rows are not training data
	eligible []int
	borrowed *Known          // of the run whose detectors are used, if that is another
	tangled  int             // as in copies.Joined
	repeats  []detect.Repeat // among all rows
	learned  []detect.Repeat // among those of the set that is learned from
}

// New plans an analysis of data. Detectors learn from train, or from data if train is nil. If sample is not 0,
// only that many rows are labelled. The rows of a class with too few groups are dropped from both sets.
func New(data, train *dataset.Set, sample int, seed int64) (*Plan, error) {
	for {
		p := Survey(data, train)
		small, err := p.smallClasses()
		if err != nil {
			return nil, err
		}
		if len(small) == 0 {
			p.sample, p.seed = sample, seed
			p.choose(sample, seed)
			return p, nil
		}
		// What counts as widespread depends on the number of rows, so the rest is grouped again.
		for _, set := range p.Sets() {
			if err := set.Drop(func(s *dataset.Sample) (string, string) { return small[s.Class].reason() }); err != nil {
				return nil, err
			}
		}
	}
}

// Again plans afresh, after rows have been dropped from the sets.
func (p *Plan) Again() (*Plan, error) {
	if p.Borrows() {
		return Against(p.Data, p.borrowed, p.sample, p.seed)
	}
	return New(p.Data, p.Train, p.sample, p.seed)
}

// Sets lists the data, and any training data.
func (p *Plan) Sets() []*dataset.Set {
	if p.Train == nil {
		return []*dataset.Set{p.Data}
	}
	return []*dataset.Set{p.Data, p.Train}
}

// Survey makes the part of a plan that needs no seed and can always be made: classes, groups and repeats.
func Survey(data, train *dataset.Set) *Plan {
	p := &Plan{Data: data, Train: train}
	for _, set := range p.Sets() {
		p.Classes = slices.AppendSeq(p.Classes, maps.Keys(set.Classes()))
	}
	slices.Sort(p.Classes)
	p.Classes = slices.Compact(p.Classes)
	p.list()
	content := p.content()
	p.ShownGroup, p.repeats = detect.GroupExact(content)
	first := 0 // of the rows that can be learned from
	if train == nil {
		p.groupTogether()
	} else {
		p.groupApart(content)
		first = p.dataRows
	}
	unlearned := map[int]bool{} // too many to leave out as one group, and they would teach nothing else
	for _, repeat := range p.learned {
		for _, row := range repeat.Rows {
			if repeat.Shortcut && repeat.Widespread {
				unlearned[row] = true
			}
		}
	}
	for i := first; i < len(p.Rows); i++ {
		if !unlearned[i] {
			p.eligible = append(p.eligible, i)
		}
	}
	p.countGroups(func(row int) int { return p.Rows[row].Group })
	return p
}

// list numbers the rows of the plan's sets, whose classes must be among its own.
func (p *Plan) list() {
	p.dataRows = len(p.Data.Samples)
	p.Forced = map[int]analyzers.Label{}
	p.repeated = map[int][2]string{}
	for _, set := range p.Sets() {
		for i := range set.Samples {
			s := &set.Samples[i]
			class, _ := slices.BinarySearch(p.Classes, s.Class)
			p.Samples = append(p.Samples, s)
			p.Rows = append(p.Rows, scoring.Row{Class: class, Caption: s.Text})
		}
	}
}

// content is what each row can share with others.
func (p *Plan) content() []detect.Content {
	content := make([]detect.Content, len(p.Samples))
	for i, s := range p.Samples {
		content[i] = detect.Content{Class: p.Rows[i].Class, Content: [2][]string{imageKeys(s), {captionKey(s.Text)}}, Tag: s.Group}
	}
	return content
}

// Given plans for scores that are given: nothing is learned, so there are no folds and no label is forced.
func Given(data *dataset.Set, sample int, seed int64) *Plan {
	p := Survey(data, nil)
	p.Forced = nil
	for k := range p.repeats {
		p.repeats[k].Shortcut = false
	}
	p.eligible = make([]int, len(p.Rows))
	for row := range p.eligible {
		p.eligible[row] = row
	}
	p.countGroups(func(row int) int { return p.Rows[row].Group })
	p.eligible = nil
	p.choose(sample, seed)
	return p
}

func (p *Plan) choose(sample int, seed int64) {
	if sample == 0 {
		sample = p.dataRows
	}
	p.Label = seeded.Subset(seed, "sample", p.dataRows, sample, func(i int) string { return p.Samples[i].ID })

	var later []int
	taken := make([]int, len(p.Classes))
	for _, k := range seeded.Order(seed, "fit", len(p.eligible), func(k int) string { return contentKey(p.Samples[p.eligible[k]]) }) {
		row := p.eligible[k]
		if class := p.Rows[row].Class; taken[class] < min(reserved, MaxFit/len(p.Classes)) {
			taken[class]++
			p.Fit = append(p.Fit, row)
		} else {
			later = append(later, row)
		}
	}
	p.Fit = append(p.Fit, later[:min(len(later), MaxFit-len(p.Fit))]...)
	size := 0
	for k, row := range p.Fit {
		size += 1 + len(p.Samples[row].MoreImages) + len(p.Samples[row].Text)/1000
		if size > mostFitted {
			p.Fit = p.Fit[:max(k, len(p.eligible)-len(later))] // the reserved ones stay
			break
		}
	}
}

// Needed lists the samples whose features are needed.
func (p *Plan) Needed() (samples []*dataset.Sample) {
	for _, row := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Fit, p.Label)))) {
		samples = append(samples, p.Samples[row])
	}
	return samples
}

// With joins the planned rows to their features.
func (p *Plan) With(positions [2]int, read func(row int) (features.Pair, error)) scoring.Data {
	return scoring.Data{Rows: p.Rows, Classes: len(p.Classes), Positions: positions, Features: read}
}
