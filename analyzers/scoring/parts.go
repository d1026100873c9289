package scoring

import (
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/models/features"
)

// strongestParts finds the picture, and the window, that alone would make its modality's detector surest of a row's
// class. related lists the groups to leave out.
func (d *Detectors) strongestParts(memory *FitState, row *Row, pair *features.Pair, masked bool, related []int) (best [2]int, err error) {
	k, sign := detect.ProblemOf(row.Class, d.Classes)
	for m := range pair {
		if pair[m].Parts() == 1 {
			continue
		}
		alone := make([]detect.Sample, pair[m].Parts())
		for part := range alone {
			one, text := features.Pair{pair[0].Part(0), pair[1].Part(0)}, ""
			one[m] = pair[m].Part(part)
			if features.Modality(m) == features.Text {
				text = one[m].Excerpt(row.Caption)
			}
			alone[part] = sample(text, &one, masked)
		}
		readings, err := d.Cues.Read(alone)
		if err != nil {
			return best, err
		}
		surest := 0.0
		for part := range readings {
			raw := memory.Cues.ScoreIn(k, d.Cues, &readings[part], related)
			p := d.Judges[k].Coalitions.Probabilities(&raw, sign)
			if own := [2]float64{p.Image, p.Text}[m]; own > surest {
				best[m], surest = part, own
			}
		}
	}
	return best, nil
}
