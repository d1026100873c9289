package audit

import (
	"context"
	"io"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Inspection says what was read from a data set.
type Inspection struct {
	Sources        []dataset.Source `json:"sources"`
	Rows           int              `json:"rows"`
	Usable         int              `json:"usable"`
	Images         int              `json:"images"`         // different ones, among the first of each usable row
	FurtherImages  int              `json:"further_images"` // other ones, among those that follow
	Classes        map[string]int   `json:"classes"`        // usable rows of each
	Groups         map[string]int   `json:"groups"`         // by class, that detectors could learn from
	Skipped        map[string]int   `json:"skipped"`        // by reason
	SkippedByClass map[string]int   `json:"skipped_by_class"`
	Examples       []string         `json:"skipped_examples"` // the first rows of each reason
	Repeats        []run.Repeat     `json:"repeats"`
	Warnings       []string         `json:"warnings"`
}

const examplesPerReason = 3

// Inspect reads a data set as Analyze would, decodes its images, and loads no model.
// seed picks the rows under a limit. Progress goes to log, which may be nil.
// If no row can be used, it returns the counts together with an error that holds ErrNoUsableRows.
func Inspect(ctx context.Context, data []string, reading dataset.Options, seed int64, log io.Writer) (*Inspection, error) {
	if err := checkLimit(reading); err != nil {
		return nil, err
	}
	set, err := dataset.Read(ctx, data, reading, dataset.Survey, seed, log)
	if err != nil {
		return nil, err
	}
	p := plan.Survey(set, nil)
	in := &Inspection{
		Sources: set.Sources, Rows: set.Rows(), Usable: len(set.Samples), Classes: set.Classes(), Groups: p.GroupCounts,
		Examples: []string{}, Repeats: p.Repeats(), Warnings: append([]string{}, slices.Concat(set.Warnings(), p.Warnings())...),
	}
	if len(in.Classes) == 1 {
		in.Warnings = append(in.Warnings, "there is only one class, so analyze would need --train")
	}
	images := map[[32]byte]bool{}
	for i := range set.Samples {
		images[set.Samples[i].Image.Hash] = true
	}
	in.Images = len(images)
	for i := range set.Samples {
		for _, img := range set.Samples[i].MoreImages {
			images[img.Hash] = true
		}
	}
	in.FurtherImages = len(images) - in.Images
	in.Skipped, in.SkippedByClass = set.SkipCounts()
	shown := map[string]int{}
	for _, skip := range set.Skipped {
		shown[skip.Reason]++
		if skip.Faulty() && shown[skip.Reason] <= examplesPerReason {
			in.Examples = append(in.Examples, set.Describe(skip))
		}
	}
	if in.Usable == 0 {
		return in, set.Unusable()
	}
	return in, nil
}
