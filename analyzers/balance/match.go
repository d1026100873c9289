package balance

import (
	"context"
	"math"
	"slices"
)

// The search widens from the first radius, by a step each round. Distances are in standard deviations.
const firstRadius, widening = 0.02, 1.2

// Match chooses equally many rows of each class, whose scores are alike. It may find none.
//
// Each row of the smallest class is joined by the nearest free row of every other. The closest such sets are formed
// first, and each further one leaves the classes a little less alike. The result is the longest start of that series
// in which the scores' means are within the Tolerance, and no threshold on a score parts the classes.
// With over two classes it also tries a draw, and gives the larger result.
func (d Data) Match(ctx context.Context) (rows []int, err error) {
	return d.standardised().match(ctx)
}

func (d Data) match(ctx context.Context) ([]int, error) {
	joined, err := d.join(ctx)
	if err != nil || d.Classes == 2 {
		return joined, err
	}
	drawn, err := d.draw(ctx)
	if len(drawn) > len(joined) {
		return drawn, nil
	}
	return joined, err
}

func (d Data) join(ctx context.Context) (rows []int, err error) {
	sets, err := d.closestSets(ctx)
	if err != nil {
		return nil, err
	}
	t := newTally(d)
	t.add(slices.Concat(sets...), 1)
	for n := len(sets); n > 0; n-- {
		if t.alike(1, d.pairedShare()) {
			return slices.Concat(sets[:n]...), nil
		}
		t.add(sets[n-1], -1)
	}
	return nil, nil
}

// tally follows how alike the classes are in a changing set of rows.
type tally struct {
	rows   []Row
	means  *moments
	shapes steps
}

func newTally(d Data) tally { return tally{d.Rows, newMoments(d), newSteps(d)} }

func (t tally) add(rows []int, times float64) {
	for _, row := range rows {
		t.means.add(&t.rows[row], times)
		t.shapes.add(&t.rows[row], times)
	}
}

// pairedShare is how much of the usual tolerance matched sets get. Matching goes on until it has used up all that it is
// allowed, and always in the direction of the shortcut, so a detector that has learned elsewhere scores all of it.
// Over two classes need the whole, since the tolerance is then on the farthest of several pairs.
func (d Data) pairedShare() float64 {
	if d.Classes == 2 {
		return 0.5
	}
	return 1
}

// alike allows classes to differ by some number of standard errors, where that is more than they always may.
// Their means get only a share of that.
func (t tally) alike(errors, share float64) bool {
	sizes := t.means.weight
	return t.means.imbalance() <= share*Tolerance(slices.Min(sizes), errors) && t.shapes.alike(sizes, errors)
}

// matcher forms sets that have one row of each class.
type matcher struct {
	Data
	free     []*tree     // by class
	carriers [][]float64 // in the sets so far, by shortcut and then by class
	reach    float64     // the distance beyond which rows are never joined
}

// seeker is a row of the smallest class that has no set yet.
type seeker struct {
	row int
	// needs is a radius within which it has found none. Rows only ever leave the trees, so it need not look again.
	needs float64
}

func (d Data) closestSets(ctx context.Context) (sets [][]int, err error) {
	m := matcher{Data: d, reach: math.Sqrt(float64(max(1, d.scores())))} // one standard deviation in every score
	for range d.Shortcuts {
		m.carriers = append(m.carriers, make([]float64, d.Classes))
	}
	classes := d.byClass()
	for _, rows := range classes {
		m.free = append(m.free, newTree(d.Rows, rows))
	}
	var seekers []seeker
	for _, row := range slices.MinFunc(classes, func(a, b []int) int { return len(a) - len(b) }) {
		seekers = append(seekers, seeker{row: row})
	}

	for radius := firstRadius; len(seekers) > 0; radius *= widening {
		var waiting []seeker
		for _, s := range seekers {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if set := m.seek(&s, radius); set != nil {
				sets = append(sets, set)
			} else if s.needs <= m.reach {
				waiting = append(waiting, s)
			}
		}
		seekers = waiting
	}
	return sets, nil
}

// seek forms a seeker's set, if there is one within the radius.
func (m *matcher) seek(s *seeker, radius float64) (set []int) {
	for s.needs <= radius {
		set, s.needs = m.nearestSet(s.row, radius)
		if s.needs > radius {
			break
		}
		unwanted, found := m.lopsided(set)
		switch {
		case !found:
			m.take(set)
			return set
		case unwanted == s.row:
			s.needs = math.Inf(1)
		default:
			m.free[m.Rows[unwanted].Class].remove(unwanted)
		}
	}
	return nil
}

// nearestSet also gives the distance to the farthest row of the set. It gives up at the first class whose nearest row
// lies beyond the radius, with that row's distance, which is infinite if none is in reach.
func (m *matcher) nearestSet(row int, radius float64) (set []int, distance float64) {
	own := &m.Rows[row]
	for class, free := range m.free {
		if class == own.Class {
			set = append(set, row)
			continue
		}
		nearest, apart := free.nearest(own.Scores, m.reach)
		if nearest < 0 {
			return nil, math.Inf(1)
		}
		if apart > radius {
			return nil, apart
		}
		set = append(set, nearest)
		distance = max(distance, apart)
	}
	return set, distance
}

// lopsided finds a row of a set that would give its class too many of a named shortcut's carriers: more than the others
// have, by two standard errors. A faint cue's rows score like ordinary ones of another class, and would all be kept.
func (m *matcher) lopsided(set []int) (row int, found bool) {
	m.count(set, 1)
	defer m.count(set, -1)
	for class, row := range set {
		for _, shortcut := range m.Rows[row].Carries {
			var all float64
			for _, n := range m.carriers[shortcut] {
				all += n
			}
			own := m.carriers[shortcut][class]
			if lead := own - (all-own)/float64(m.Classes-1); lead > 2*math.Sqrt(all) {
				return row, true
			}
		}
	}
	return 0, false
}

func (m *matcher) count(set []int, by float64) {
	for class, row := range set {
		for _, shortcut := range m.Rows[row].Carries {
			m.carriers[shortcut][class] += by
		}
	}
}

func (m *matcher) take(set []int) {
	m.count(set, 1)
	for class, row := range set {
		m.free[class].remove(row)
	}
}
