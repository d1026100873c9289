package plant

import (
	"cmp"
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// design is what to plant, with the defaults filled in.
type design struct {
	rate, strength float64
	quiet          []quietCue
	quietRate      float64
	nearCopies     float64
}

func (o Options) design() (d design, err error) {
	if d.quiet, err = chooseQuiet(o.Quiet); err != nil {
		return d, err
	}
	usual := 2.0 / 3
	if len(d.quiet) > 0 {
		usual = 0
	}
	d.rate = *cmp.Or(o.Rate, &usual)
	d.strength = *cmp.Or(o.Strength, new(1.0))
	d.quietRate = *cmp.Or(o.QuietRate, new(0.04))
	d.nearCopies = o.NearCopies
	switch {
	case !(d.rate >= 0 && d.rate <= 1 && d.strength > 0 && d.strength <= 1):
		return d, fault.Usagef("--rate takes a number from 0 to 1, and --strength one above 0 and up to 1")
	case !(d.quietRate > 0 && d.quietRate <= 0.5):
		return d, fault.Usagef("--quiet-rate takes a number above 0 and up to 0.5, since half of the rows are fakes")
	case o.QuietRate != nil && len(d.quiet) == 0:
		return d, fault.Usagef("--quiet-rate needs cues to plant; name them with --quiet-cues")
	case !(d.nearCopies >= 0 && d.nearCopies <= 1):
		return d, fault.Usagef("--near-copies takes a share of the rows, from 0 to 1")
	}
	return d, nil
}

// assign deals the pairs out in a seeded order, so that each label has both classes, and each cue its share.
func (d design) assign(pairs []*dataset.Sample, seed int64) ([]row, error) {
	rows := make([]row, len(pairs))
	rng := seeded.Rand(seed, "phrases")
	count := func(share float64) int { return int(math.Round(share * float64(len(pairs)))) }
	var plainFakes []*row
	for k, i := range seeded.Order(seed, "plant", len(pairs), func(i int) string { return pairs[i].ID }) {
		r := &rows[i]
		*r = row{Sample: pairs[i], class: k % 2, bias: analyzers.MB, id: pairs[i].ID, cue: "none", text: pairs[i].Text}
		// Of each four rows, a real and a fake one get an image cue, and then two get a phrase.
		turn, inImage := k/4, k/2%2 == 0
		switch cued := k < count(d.rate); {
		case cued && inImage:
			r.bias = analyzers.UI
			r.alteration = &imageCues[r.class][turn%len(imageCues[r.class])]
			r.cue = r.alteration.name
		case cued:
			r.bias = analyzers.UT
			r.cue = phrases[r.class][turn%len(phrases[r.class])]
			r.text = withPhrase(r.text, r.cue, d.strength, rng.IntN(2) == 0)
		case classes[r.class] == "fake":
			plainFakes = append(plainFakes, r)
		}
	}
	plainFakes, err := plantQuiet(plainFakes, d.quiet, max(1, count(d.quietRate)))
	if err != nil {
		return nil, err
	}
	swapCaptions(plainFakes, pairs)
	copies, err := nearCopies(rows, d.nearCopies, seed)
	return append(rows, copies...), err
}

// swapCaptions gives each fake the caption of the next.
func swapCaptions(fakes []*row, pairs []*dataset.Sample) {
	for k, r := range fakes {
		other := fakes[(k+1)%len(fakes)].Sample
		if other == r.Sample { // a lone fake takes the caption of some other row
			other = pairs[(slices.Index(pairs, other)+1)%len(pairs)]
		}
		r.cue = "swapped caption"
		r.text = other.Text
	}
}
