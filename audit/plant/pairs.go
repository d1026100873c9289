package plant

import (
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// fewest is the number of pairs that gives each class the groups that an analysis needs.
const fewest = 20

// trueClasses are the names that benchmarks give to honest pairs.
var trueClasses = []string{"true", "real", "original", "orig", "pristine"}

// truePairs picks the rows whose caption belongs to their image, without repeats: a swap between two rows with the
// same picture or caption would plant nothing.
func truePairs(set *dataset.Set, o Options) (pairs []*dataset.Sample, warnings []string, err error) {
	if len(set.Samples) == 0 {
		return nil, nil, set.Unusable()
	}
	for _, source := range set.Sources {
		progress.Note(o.Log, "%s", source)
	}
	counts, wanted := set.Classes(), ""
	if len(counts) > 1 && len(o.Reading.Classes) == 0 {
		at := slices.IndexFunc(trueClasses, func(class string) bool { return counts[class] > 0 })
		if at < 0 {
			return nil, nil, fmt.Errorf("%s: no class is plainly that of the true pairs (%s); name it with --classes", set.Sources[0].Path, dataset.Tally(counts))
		}
		wanted = trueClasses[at]
		progress.Note(o.Log, "Planting into the %d rows of class %s", counts[wanted], safe.Line(wanted))
	}

	seen, repeats := map[any]bool{}, 0
	for i := range set.Samples {
		switch s := &set.Samples[i]; {
		case wanted != "" && s.Class != wanted:
		case seen[s.Image.Hash] || seen[s.Text]:
			repeats++
		default:
			seen[s.Image.Hash], seen[s.Text] = true, true
			pairs = append(pairs, s)
		}
	}
	if len(pairs) < fewest {
		return nil, nil, fmt.Errorf("%s has %d different true pairs and a control set needs %d, or better 1,000; add data", set.Sources[0].Path, len(pairs), fewest)
	}
	warnings = append([]string{}, set.Warnings()...)
	if repeats > 0 {
		warnings = append(warnings, fmt.Sprintf("%d rows repeat an earlier row's image or caption and are left out of the control set", repeats))
	}
	return pairs, warnings, nil
}
