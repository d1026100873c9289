package compare

import (
	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

// Pair compares the labels that two runs give to the samples that both have. If they share none, it has no figures.
type Pair struct {
	Runs      [2]string `json:"runs"`
	Shared    int       `json:"shared"`
	Agreement *float64  `json:"agreement"` // in percent
	// Kappa is Cohen's. It is also nil if both runs give all samples one and the same label.
	Kappa *float64 `json:"kappa"`
	// Changes counts the samples by their label in the first run, and then by that in the second.
	Changes     metrics.Confusion              `json:"changes"`
	Differences map[analyzers.Label]Difference `json:"differences"`
}

// Difference is a label's share in the second run less that in the first, as a fraction of the shared samples.
type Difference struct {
	Difference float64          `json:"difference"`
	Interval   metrics.Interval `json:"interval"`
}

func (r *Result) addPair(first, second *run.Run, names [2]string) {
	shared, unrelated := sharedSamples(first, second)
	pair := agreement(shared)
	pair.Runs = names
	r.Pairs = append(r.Pairs, pair)

	if unrelated > 0 {
		r.warn("%d ids are in both %s and %s but name other samples there, with another caption and image; they do not count as shared", unrelated, names[0], names[1])
	}
	altered := 0
	for _, s := range shared {
		if s[0].Class != s[1].Class || differ(s[0].Text, s[1].Text) || differ(s[0].ImageHash, s[1].ImageHash) {
			altered++
		}
	}
	if altered > 0 {
		r.warn("%d of the %d samples that %s and %s share have another class, caption or image in one of them", altered, len(shared), names[0], names[1])
	}
}

// differ passes over what one run does not know: one from predictions opens no image, and may have no captions.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// sharedSamples pairs samples by id. Two benchmarks may both number their rows from 0, so it leaves out, and counts,
// those that have nothing else in common.
func sharedSamples(first, second *run.Run) (shared [][2]*run.Sample, unrelated int) {
	byID := make(map[string]*run.Sample, len(second.Samples))
	for i := range second.Samples {
		byID[second.Samples[i].ID] = &second.Samples[i]
	}
	for i := range first.Samples {
		a := &first.Samples[i]
		b, found := byID[a.ID]
		if !found {
			continue
		}
		sameImage := a.ImageHash != "" && a.ImageHash == b.ImageHash
		if differ(a.Text, b.Text) && !sameImage {
			unrelated++
		} else {
			shared = append(shared, [2]*run.Sample{a, b})
		}
	}
	return shared, unrelated
}

func agreement(shared [][2]*run.Sample) Pair {
	pair := Pair{Shared: len(shared)}
	if len(shared) == 0 {
		return pair
	}
	var inFirst, inSecond []int
	for _, s := range shared {
		pair.Changes.Add(s[0].Bias, s[1].Bias)
		inFirst = append(inFirst, s[0].Group)
		inSecond = append(inSecond, s[1].Group)
	}
	pair.Agreement = new(pair.Changes.Accuracy())
	if kappa, defined := pair.Changes.Kappa(); defined {
		pair.Kappa = &kappa
	}

	// Two models find other near copies, and samples that either run has joined are not independent.
	groups := detect.Merge(inFirst, inSecond)
	pair.Differences = map[analyzers.Label]Difference{}
	for _, label := range analyzers.Labels() {
		difference, ends := metrics.PairedDifference(changesOf(label, shared), groups)
		pair.Differences[label] = Difference{figure.Clean(difference), ends}
	}
	return pair
}

// changesOf is 1 for each sample that gains a label in the second run, and -1 for each that loses it.
func changesOf(label analyzers.Label, shared [][2]*run.Sample) []float64 {
	changes := make([]float64, len(shared))
	for i, s := range shared {
		if s[0].Bias == label {
			changes[i]--
		}
		if s[1].Bias == label {
			changes[i]++
		}
	}
	return changes
}
