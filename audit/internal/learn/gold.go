package learn

import (
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/gold"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
)

// fewest leaves a few samples in each fold of the cross-validation.
const fewest = 20

// Example is a sample with its gold label.
type Example struct {
	*run.Sample
	Index int // among the run's samples
	Gold  analyzers.Label
}

// Gold is what some gold files say of a run's samples.
type Gold struct {
	Files    []string // absolute
	Examples []Example
	Models   []string // as gold.Verdicts has them
	Warnings []string
}

// ReadGold reads the files that were named with a flag, and refuses too few samples to fit a rule to.
func ReadGold(r *run.Run, files []string, flag string) (*Gold, error) {
	v, err := gold.Collect(files, gold.IDs(r))
	if err != nil {
		return nil, err
	}
	if len(v.Samples) < fewest {
		return nil, fmt.Errorf("%s: only %d samples have a majority label, and %s needs %d; label more", files[0], len(v.Samples), flag, fewest)
	}
	g := &Gold{Models: v.Models, Warnings: v.Warnings}
	for k, i := range v.Samples {
		g.Examples = append(g.Examples, Example{&r.Samples[i], i, v.Labels[k]})
	}
	if slices.Min(Groups(g.Examples)) == slices.Max(Groups(g.Examples)) {
		return nil, fmt.Errorf("%s: all its samples are copies of each other, so no rule can be checked on others; label more", files[0])
	}
	for _, file := range files {
		g.Files = append(g.Files, disk.Absolute(file))
	}
	return g, nil
}

// Groups lists the examples' groups.
func Groups(examples []Example) []int {
	groups := make([]int, len(examples))
	for i, e := range examples {
		groups[i] = e.Group
	}
	return groups
}
