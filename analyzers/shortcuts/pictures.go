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

// Match is higher, the more plainly one of a sample's pictures has the look.
func (l *Look) Match(r *detect.Reading) float64 {
	return float64(linalg.Dot(l.Direction, l.plainest(r)))
}

// plainest is the point of that picture.
func (l *Look) plainest(r *detect.Reading) []float32 {
	points := r.Points[l.Part]
	best := points.Row(0)
	for k := 1; k < points.Rows; k++ {
		if linalg.Dot(l.Direction, points.Row(k)) > linalg.Dot(l.Direction, best) {
			best = points.Row(k)
		}
	}
	return best
}

// pictures finds the image shortcuts.
type pictures struct {
	fitted   *detect.Fitted
	carriers [detect.Parts][][]int32 // by part, and then by look
}

func newPictures(fitted *detect.Fitted) *pictures {
	ofImage := fitted.Model.PartSpaces[detect.Image].Looks.Count()
	ofTexture := fitted.Model.PartSpaces[detect.Texture].Looks.Count()
	carriers := carriersOf(fitted.Readings, detect.Looks, ofImage+ofTexture)
	p := &pictures{fitted: fitted}
	p.carriers[detect.Image] = carriers[:ofImage]
	p.carriers[detect.Texture] = carriers[ofImage:]
	return p
}

func (p *pictures) best(l *ledger) (Shortcut, []int32) {
	best, carriers := p.bestFrom(l, func(looks [][]int32) []int32 { return mostSurprising(l, looks) })
	if best.G >= named || !l.lastResort {
		return best, carriers
	}
	// A faint cue may be in no look that was found without the classes. The solved rows come last as a start, since
	// they would make one look of all the cues that are left.
	return p.bestFrom(l, func([][]int32) []int32 { return l.solvedRows() })
}

// bestFrom grows a look in each part, from the rows that start picks.
func (p *pictures) bestFrom(l *ledger, start func(looks [][]int32) []int32) (best Shortcut, carriers []int32) {
	for part, looks := range p.carriers {
		seed := start(looks)
		if len(looks) == 0 || seed == nil {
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
	hits := l.hits(seed)
	look := Look{Part: part, Direction: p.sumOfAll(part, hits)}
	for step := 1; step <= moves+trims && len(hits) > 0; step++ {
		var rows []int32
		earlier := look
		look.Direction = p.sum(l, &earlier, hits)
		rows, look.Threshold = bestCut(l, p.matches(l, &earlier, &look, hits))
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

// sumOfAll adds up all pictures of the rows. What they share shows which picture of each has the look.
func (p *pictures) sumOfAll(part detect.Part, hits []int32) []float32 {
	sum := make([]float32, p.fitted.Readings[0].Points[part].Cols)
	for _, i := range hits {
		points := p.fitted.Readings[i].Points[part]
		for k := range points.Rows {
			linalg.AddScaled(sum, 1, points.Row(k))
		}
	}
	return sum
}

// sum adds up the picture of each row that is most like an earlier look.
func (p *pictures) sum(l *ledger, earlier *Look, hits []int32) []float32 {
	sum := make([]float32, len(earlier.Direction))
	for _, i := range hits {
		linalg.AddScaled(sum, float32(l.rows[i].hits), earlier.plainest(&p.fitted.Readings[i]))
	}
	return sum
}

// matches gives each row's match to a look that is the sum of the hits. A row's own group is taken out of that sum,
// or the hits would match because they match themselves.
func (p *pictures) matches(l *ledger, earlier, look *Look, hits []int32) []float64 {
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
		others := Look{Part: look.Part, Direction: slices.Clone(look.Direction)}
		linalg.AddScaled(others.Direction, -1, p.sum(l, earlier, rows))
		for _, i := range partition.Members[group] {
			matches[i] = others.Match(&p.fitted.Readings[i])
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

	sum := counter{ledger: l}
	most := 0.0
	count := 1
	for k, i := range order[:len(order)-1] {
		sum.count(i)
		if g := l.surprise(sum.tally); g > most {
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
