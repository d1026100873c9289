package breakdown

import (
	"maps"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

// telling says how well a sample's part of a table names its class, beside always naming the commonest. Both are in percent.
type telling struct{ accuracy, majority float64 }

// nearlyAll tells whether the parts spare four in five of the errors that the commonest class would make.
// That measure is Goodman and Kruskal's lambda.
func (t telling) nearlyAll() bool {
	return t.majority < 100 && t.accuracy-t.majority >= 0.8*(100-t.majority)
}

// tell names each sample's class by the commonest among the others in its part. If a sample had a say in its own
// class, a column of ids would tell everything.
func tell(r *run.Run, parts [][]int) telling {
	overall := r.Summary.Classes
	classes := slices.Sorted(maps.Keys(overall))
	// Where a part has no other sample, or is tied, the class that is commonest overall wins.
	slices.SortStableFunc(classes, func(a, b string) int { return overall[b] - overall[a] })

	right := 0
	for _, members := range parts {
		counts := map[string]int{}
		for _, i := range members {
			counts[r.Samples[i].Class]++
		}
		for _, class := range classes {
			if counts[class] == 0 {
				continue
			}
			counts[class]--
			named := slices.MaxFunc(classes, func(a, b string) int { return counts[a] - counts[b] })
			counts[class]++
			if named == class {
				right += counts[class]
			}
		}
	}
	return telling{figure.Percent(right, len(r.Samples)), figure.Percent(overall[classes[0]], len(r.Samples))}
}
