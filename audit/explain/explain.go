// Package explain says in sentences why samples got their labels. It needs no model.
package explain

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/gold"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// Options says what to explain. Only IDs is needed.
type Options struct {
	IDs       []string
	Page      string // a file to write the same to, with the pictures
	Overwrite bool   // replace a file that is not such a page
	// These name the run's manifest (or a folder that holds it), its image folder and its feature store, if they have
	// moved away from the run.
	Data, Images, Store string
}

// Result holds an explanation for each id, in their order.
type Result struct {
	Samples  []Sample `json:"samples"`
	Page     string   `json:"page,omitempty"`
	Warnings []string `json:"warnings"`
}

// Sample is one explanation. Its figures are those of samples.csv.
type Sample struct {
	ID        string          `json:"id"`
	Class     string          `json:"class"`
	Bias      analyzers.Label `json:"bias"`
	Gap       float64         `json:"gap"`
	Margin    float64         `json:"margin"`
	Stability *float64        `json:"stability"` // nil if the run has no refits
	Reasons   []string        `json:"reasons"`

	Text       string   `json:"text"`
	Picture    string   `json:"picture"`    // the path of the one that speaks most for its class
	Passage    string   `json:"passage"`    // likewise the window of Text, or all of a short one
	Highlights []string `json:"highlights"` // the parts of Text that the text detector used
	Shortcuts  []string `json:"shortcuts"`  // the ids of those that it carries
	Copies     []string `json:"copies"`     // the ids of its first few copies
	Alike      []Alike  `json:"alike"`
}

// Alike is the sample of a class whose picture, or caption, is most like that of the one explained, its copies aside.
type Alike struct {
	Class    string  `json:"class"`
	Modality string  `json:"modality"`
	ID       string  `json:"id"`
	Cosine   float64 `json:"cosine"` // of their centred embeddings
}

// subject is a sample, with all that has been found out about it.
type subject struct {
	*run.Sample
	copies  []*run.Sample
	grouped int // the other samples in its group
	alike   []neighbour
	flow    *flow // nil without the flow view or the features
}

// Samples explains some of a run's samples. Without the run's feature store it says less, and warns.
func Samples(ctx context.Context, r *run.Run, o Options) (*Result, error) {
	if len(o.IDs) == 0 {
		return nil, fault.Usagef("no sample was named; give the ids after the run, as samples.csv has them")
	}
	if o.Store != "" && !run.StoreServes(r, o.Store) {
		return nil, fmt.Errorf("--store %s does not hold the features of %s; name the folder that they moved to", o.Store, r.Dir)
	}
	result := &Result{Page: o.Page, Warnings: append([]string{}, run.Caveats(&r.Info)...)}
	if o.Page != "" {
		now, err := preparePage(ctx, r, o)
		if err != nil {
			return nil, err
		}
		r = now
	}
	subjects, err := find(r, o.IDs)
	if err != nil {
		return nil, err
	}
	if r.Info.Features.Dir != "" {
		err := lookAtFeatures(ctx, r, o.Store, subjects)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			result.Warnings = append(result.Warnings, "the parts of the picture and the most alike samples are left out: "+err.Error())
		}
	}
	for _, s := range subjects {
		result.Samples = append(result.Samples, describe(r, s))
	}
	if o.Page == "" {
		return result, nil
	}
	warnings, err := writePage(ctx, r, subjects, result)
	result.Warnings = append(result.Warnings, warnings...)
	return result, err
}

func find(r *run.Run, ids []string) (subjects []*subject, err error) {
	index := gold.IDs(r)
	groups := map[int][]*run.Sample{}
	for _, id := range ids {
		i, found := index.Find(id)
		if !found || i < 0 {
			return nil, missing(r, id)
		}
		subjects = append(subjects, &subject{Sample: &r.Samples[i]})
		groups[r.Samples[i].Group] = nil
	}
	for i := range r.Samples {
		s := &r.Samples[i]
		if members, wanted := groups[s.Group]; wanted {
			groups[s.Group] = append(members, s)
		}
	}
	for _, s := range subjects {
		for _, other := range groups[s.Group] {
			switch {
			case other == s.Sample:
			case s.Copies != 0 && other.Copies == s.Copies:
				s.copies = append(s.copies, other)
			case r.Info.Method < run.WholeSamples || r.Info.Settings.Predictions != "": // such a run knows only its groups
				s.copies = append(s.copies, other)
			default:
				s.grouped++
			}
		}
	}
	return subjects, nil
}

func missing(r *run.Run, id string) error {
	for _, skip := range r.Skipped {
		if skip.ID == id && skip.Source < len(r.Info.Sources) {
			return fmt.Errorf("%s has no label for %s, since its row was skipped (%s); see skipped.csv", r.Dir, safe.Short(id), skip.Reason)
		}
	}
	return fmt.Errorf("%s has no sample %s; its ids are in samples.csv, and look like %s", r.Dir, safe.Short(id), safe.Short(r.Samples[0].ID))
}

func describe(r *run.Run, s *subject) Sample {
	described := Sample{
		ID: s.ID, Class: s.Class, Bias: s.Bias, Gap: s.Gap, Margin: s.Margin, Stability: s.Stability, Reasons: reasons(r, s),
		Text: s.Text, Highlights: highlighted(s.Sample), Shortcuts: append([]string{}, s.Shortcuts...), Copies: []string{}, Alike: []Alike{},
	}
	window := s.StrongestWindow()
	described.Picture, described.Passage = s.StrongestPicture().Path, s.Text[window[0]:window[1]]
	for _, other := range s.listedCopies() {
		described.Copies = append(described.Copies, other.ID)
	}
	for _, n := range s.alike {
		described.Alike = append(described.Alike, Alike{n.Class, n.modality.String(), n.ID, n.cosine})
	}
	return described
}

func (s *subject) listedCopies() []*run.Sample {
	const most = 8
	return s.copies[:min(len(s.copies), most)]
}

func highlighted(s *run.Sample) []string {
	parts := []string{}
	for _, mark := range s.Highlights {
		parts = append(parts, s.Text[mark[0]:mark[1]])
	}
	return parts
}
