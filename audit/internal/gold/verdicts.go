package gold

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Verdicts is what the annotators together say of a run's samples.
type Verdicts struct {
	Samples []int             // those that have a majority, as indices of the run's
	Labels  []analyzers.Label // of each of Samples
	Units   [][3]int          // for every sample with a rating: how many gave each label

	Annotators int
	Models     []string // those of them that are models
	NoMajority int      // samples on which no label has over half of the ratings
	CannotTell int      // samples that nobody could label
	Skipped    int      // ids whose rows the run skipped
	Warnings   []string
}

// annotator is one author's ratings, by sample.
type annotator struct {
	file    string // the first that has ratings of theirs
	ratings map[int]Rating
}

// panel gathers the ratings of all files.
type panel struct {
	annotators []*annotator
	byKey      map[string]*annotator // by the author's name, or else by the file
	skipped    map[string]bool       // ids whose rows the run skipped
	models     map[string]bool
}

// Collect reads gold files and matches them to a run. Without an annotator column, each file is one annotator.
// An empty file is passed over with a warning, unless all are empty.
func Collect(paths []string, ids *table.IDs) (*Verdicts, error) {
	p := panel{byKey: map[string]*annotator{}, skipped: map[string]bool{}, models: map[string]bool{}}
	var warnings []string
	for _, path := range paths {
		ratings, err := Read(path)
		if othersRemain := len(warnings) < len(paths)-1; errors.Is(err, table.ErrEmpty) && othersRemain {
			warnings = append(warnings, path+" holds no ratings and is passed over; check that it was saved whole")
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := p.add(path, ratings, ids); err != nil {
			return nil, err
		}
	}

	v := &Verdicts{Annotators: len(p.annotators), Skipped: len(p.skipped), Warnings: append(warnings, p.warnOfCopies()...)}
	v.Models = slices.Sorted(maps.Keys(p.models))
	tallies := p.tally()
	for _, sample := range slices.Sorted(maps.Keys(tallies)) {
		v.add(sample, tallies[sample])
	}
	if len(v.Samples) == 0 {
		return nil, fmt.Errorf("%s: no sample has a majority label (%d tied, %d \"cannot tell\", %d skipped by the run); add ratings",
			strings.Join(paths, ", "), v.NoMajority, v.CannotTell, v.Skipped)
	}
	return v, nil
}

func (p *panel) add(path string, ratings []Rating, ids *table.IDs) error {
	known := func(r Rating) bool {
		_, found := ids.Find(r.ID)
		return found
	}
	if !slices.ContainsFunc(ratings, known) {
		return fmt.Errorf("%s: neither id %s nor any other in the file is among the run's, which look like %s; use gold for the same data",
			ratings[0].Place, safe.Short(ratings[0].ID), safe.Short(ids.Example()))
	}
	unnamed := "file " + disk.Resolve(path)
	for _, r := range ratings {
		sample, found := ids.Find(r.ID)
		if !found {
			return fmt.Errorf("%s: the run has no sample with id %s; correct the id, or analyze without --sample or --limit", r.Place, safe.Short(r.ID))
		}
		if sample == table.SkippedID {
			p.skipped[r.ID] = true
			continue
		}
		if r.ByModel {
			p.models[r.Annotator] = true
		}
		key := unnamed
		if r.Annotator != "" {
			key = "name " + strings.ToLower(r.Annotator)
		}
		author := p.annotator(key, path)
		earlier, twice := author.ratings[sample]
		if !twice {
			author.ratings[sample] = r
		} else if earlier.Label != r.Label {
			return fmt.Errorf("%s: id %s has another label at %s; keep one of them, or tell their authors apart in an annotator column",
				r.Place, safe.Short(r.ID), earlier.Place)
		}
	}
	return nil
}

func (p *panel) annotator(key, file string) *annotator {
	if p.byKey[key] == nil {
		p.byKey[key] = &annotator{file, map[int]Rating{}}
		p.annotators = append(p.annotators, p.byKey[key])
	}
	return p.byKey[key]
}

func (p *panel) tally() map[int][3]int {
	tallies := map[int][3]int{}
	for _, a := range p.annotators {
		for sample, r := range a.ratings {
			tally := tallies[sample]
			if r.Label != "" {
				tally[r.Label.Index()]++
			}
			tallies[sample] = tally
		}
	}
	return tallies
}

// warnOfCopies names each file that repeats an earlier one's ratings, as a second download of it would.
func (p *panel) warnOfCopies() (warnings []string) {
	for k, later := range p.annotators {
		at := slices.IndexFunc(p.annotators[:k], later.copies)
		if at >= 0 {
			warnings = append(warnings, fmt.Sprintf("%s repeats the ratings of %s and counts as another annotator, which inflates alpha and sways the majority; if it is a copy, leave it out",
				later.file, p.annotators[at].file))
		}
	}
	return slices.Compact(warnings)
}

// copies tells whether two annotators in different files never disagree: on the same samples or, as when a file was
// saved again after more work, on more than two people plausibly would.
func (a *annotator) copies(other *annotator) bool {
	const implausible = 20
	if a.file == other.file {
		return false
	}
	shared := 0
	for sample, r := range a.ratings {
		theirs, rated := other.ratings[sample]
		if !rated {
			continue
		}
		if theirs.Label != r.Label {
			return false
		}
		shared++
	}
	return shared >= implausible || shared == max(len(a.ratings), len(other.ratings))
}

func (v *Verdicts) add(sample int, tally [3]int) {
	v.Units = append(v.Units, tally)
	total := tally[0] + tally[1] + tally[2]
	most := slices.Max(tally[:])
	switch {
	case total == 0:
		v.CannotTell++
	case 2*most <= total:
		v.NoMajority++
	default:
		v.Samples = append(v.Samples, sample)
		v.Labels = append(v.Labels, analyzers.Labels()[slices.Index(tally[:], most)])
	}
}
