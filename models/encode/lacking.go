package encode

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// ErrLacking says that a read-only job did not find all its features.
var ErrLacking = errors.New("features are not encoded")

// refuse names what a read-only job lacks. It is nil if that is nothing.
func (j *Job) refuse(images, captions []Input) error {
	const named = 5
	var parts []string
	for m, inputs := range [][]Input{images, captions} {
		if len(inputs) == 0 {
			continue
		}
		var ids []string
		for _, in := range inputs[:min(len(inputs), named)] {
			ids = append(ids, fmt.Sprintf("%q", in.Sample.ID))
		}
		if len(inputs) > named {
			ids = append(ids, "...")
		}
		parts = append(parts, fmt.Sprintf("%d of %d %s (ids %s)", len(inputs), j.Counts[m].All, []string{"images", "captions"}[m], strings.Join(ids, ", ")))
	}
	if parts == nil {
		return nil
	}
	advice := "run the encode shards that did not finish"
	switch {
	case j.Store.Identity().Outdated():
		advice = "run encode for all rows, since this release cannot add to those features"
	case j.Bases[0] == nil:
		advice = "check --features, --model and --precision, or run encode"
		for _, other := range j.Store.Others() {
			advice += fmt.Sprintf(" (it has %s)", other)
		}
	case j.Masked && slices.ContainsFunc(images, func(in Input) bool { return j.Records[0].Lists(in.hash, false) }):
		advice = "run encode with the same --views, since the causal view needs the masked passes"
	}
	return fault.Errorf(ErrLacking, "the feature store %s lacks %s for %s; %s, or leave --no-encode out",
		j.Store.Root(), strings.Join(parts, " and "), j.Store.Identity(), advice)
}
