package shortcuts

import (
	"cmp"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// A look moves to the mean of its rows this often, and is then trimmed at most this often.
const moves, trims = 4, 8

// Look is the pictures that match a direction well enough.
type Look struct {
	Part      detect.Part // the image's embedding, or its texture
	Direction []float32   // among that part's whitened points
	Threshold float64
}

// Match is higher, the more plainly a picture has the look.
func (l *Look) Match(r *detect.Reading) float64 {
	return float64(linalg.Dot(l.Direction, r.Points[l.Part]))
}

// pictures finds the image shortcuts.
type pictures struct {
	fitted   *detect.Fitted
	carriers [detect.Parts][][]int32 // by part, and then by look
}

func newPictures(fitted *detect.Fitted) *pictures {
	ofImage := fitted.Model.Spaces[detect.Image].Looks.Count()
	ofTexture := fitted.Model.Spaces[detect.Texture].Looks.Count()
	carriers := carriersOf(fitted.Readings, detect.Looks, ofImage+ofTexture)
	p := &pictures{fitted: fitted}
	p.carriers[detect.Image] = carriers[:ofImage]
	p.carriers[detect.Texture] = carriers[ofImage:]
	return p
}

func (p *pictures) best(l *ledger) (best Shortcut, carriers []int32) {
	for part, looks := range p.carriers {
		seed := mostSurprising(l, looks)
		if seed == nil {
			continue
		}
		look := p.grow(l, detect.Part(part), seed)
		rows := p.carrying(&look)
		if g := l.surprise(l.tally(rows)); g > best.G {
			best = Shortcut{G: g, Look: look}
			carriers = rows
		}
	}
	return best, carriers
}

func mostSurprising(l *ledger, looks [][]int32) (best []int32) {
	most := 0.0
	for _, rows := range looks {
		t := l.tally(rows)
		if g := l.surprise(t); g > most && t.isLearned() {
			most, best = g, rows
		}
	}
	return best
}

// grow moves a look to the mean of its rows of the class, and takes as many matches as surprise most. The looks
// that were found without the classes come in fixed sizes, and lie only roughly on a cue.
func (p *pictures) grow(l *ledger, part detect.Part, seed []int32) Look {
	look := Look{Part: part}
	hits := l.hits(seed)
	for step := 1; step <= moves+trims && len(hits) > 0; step++ {
		var rows []int32
		look.Direction = p.sum(l, part, hits)
		rows, look.Threshold = bestCut(l, p.matches(l, &look, hits))
		if step < moves {
			hits = l.hits(rows)
			continue
		}
		// A row that is part of the direction but missed the cut would carry the look only by matching itself,
		// and make it seem purer than it is. So the last steps drop such rows, and add none.
		kept := intersection(hits, rows)
		if len(kept) == len(hits) {
			break
		}
		hits = kept
	}
	return look
}

func (p *pictures) sum(l *ledger, part detect.Part, hits []int32) []float32 {
	sum := make([]float32, len(p.fitted.Readings[0].Points[part]))
	for _, i := range hits {
		linalg.AddScaled(sum, float32(l.rows[i].hits), p.fitted.Readings[i].Points[part])
	}
	return sum
}

// matches gives each row's match to a look that is the sum of the hits. A row's own group is taken out of that sum,
// or the hits would match because they match themselves.
func (p *pictures) matches(l *ledger, look *Look, hits []int32) []float64 {
	partition := p.fitted.Memory.Groups
	matches := make([]float64, len(p.fitted.Readings))
	for i := range matches {
		matches[i] = look.Match(&p.fitted.Readings[i])
	}
	byGroup := map[int][]int32{}
	for _, i := range hits {
		byGroup[partition.Of[i]] = append(byGroup[partition.Of[i]], i)
	}
	for group, rows := range byGroup {
		own := Look{Part: look.Part, Direction: p.sum(l, look.Part, rows)}
		for _, i := range partition.Members[group] {
			matches[i] -= own.Match(&p.fitted.Readings[i])
		}
	}
	return matches
}

// bestCut returns the best matches that surprise most, in the order of the rows, and a threshold between them
// and the next.
func bestCut(l *ledger, matches []float64) (rows []int32, threshold float64) {
	order := make([]int32, len(matches))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(matches[b], matches[a]), cmp.Compare(a, b)) })

	var sum tally
	most := 0.0
	count := 1
	for k, i := range order[:len(order)-1] {
		sum.add(l.rows[i])
		if g := l.surprise(sum); g > most {
			most, count = g, k+1
		}
	}
	threshold = (matches[order[count-1]] + matches[order[count]]) / 2
	return slices.Sorted(slices.Values(order[:count])), threshold
}

func (p *pictures) carrying(look *Look) []int32 {
	var rows []int32
	for i := range p.fitted.Readings {
		if look.Match(&p.fitted.Readings[i]) >= look.Threshold {
			rows = append(rows, int32(i))
		}
	}
	return rows
}
