package shortcuts

import (
	"math"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/models/features"
)

const (
	named        = 25.0 // the least G statistic of a shortcut
	leastOdds    = 3.0  // and its least odds ratio
	sure         = 0.7  // a detector solves a row if it gives the row's class this probability
	fewestSolved = 6.0  // groups, under which there is nothing to explain
	// A trait that also singles out the rows which the detector solves needs only this G. The detector never saw those
	// rows' classes, so it is a second witness.
	namedIfSolved = 15.0
)

// tally weighs some rows. Those of a group count as one row together, and a covered row as none.
type tally struct {
	hits, misses float64 // inside the class, and outside it
	solved       float64 // the hits that the detector solves
}

func (t *tally) add(other tally, times float64) {
	t.hits += other.hits * times
	t.misses += other.misses * times
	t.solved += other.solved * times
}

func (t tally) weight() float64 { return t.hits + t.misses }

// isLearned says whether the detector solves at least half of the hits. Otherwise the lean may be chance, and in
// any case it explains no label.
func (t tally) isLearned() bool { return t.solved >= t.hits/2 }

// ledger keeps count, for one modality and class, of the rows that no shortcut covers yet.
type ledger struct {
	modality   features.Modality
	class      int
	groups     []int   // by row
	rows       []tally // what each row adds, if all of its group do
	all, rest  tally   // of all rows, and of those not yet covered
	lastResort bool    // no search follows this one
}

func newLedger(fitted *detect.Fitted, own [][2]float64, modality features.Modality, class int) *ledger {
	l := &ledger{modality: modality, class: class, groups: fitted.Memory.Groups.Of, rows: make([]tally, len(own))}
	for i, share := range fitted.Memory.Groups.Shares() {
		switch {
		case fitted.Classes[i] != class:
			l.rows[i] = tally{misses: share}
		case own[i][modality] >= sure:
			l.rows[i] = tally{hits: share, solved: share}
		default:
			l.rows[i] = tally{hits: share}
		}
		l.all.add(l.rows[i], 1)
	}
	l.rest = l.all
	return l
}

// ofSolved is a ledger of the rows not yet covered, whose only hits are those that the detector solves.
func (l *ledger) ofSolved() *ledger {
	solved := &ledger{modality: l.modality, class: l.class, groups: l.groups, rows: make([]tally, len(l.rows)), lastResort: true}
	for i, row := range l.rows {
		solved.rows[i] = tally{hits: row.solved, misses: row.weight() - row.solved, solved: row.solved}
		solved.all.add(solved.rows[i], 1)
	}
	solved.rest = solved.all
	return solved
}

func (l *ledger) cover(rows []int32) {
	for _, i := range rows {
		l.rows[i] = tally{}
	}
	l.rest = tally{}
	for _, row := range l.rows {
		l.rest.add(row, 1)
	}
}

func (l *ledger) tally(rows []int32) tally {
	c := counter{ledger: l}
	for _, i := range rows {
		c.count(i)
	}
	return c.tally
}

// counter tallies a trait's carriers one by one. A group counts in full however few of its rows are among them, since
// each group is a sighting of its own.
type counter struct {
	ledger *ledger
	tally
	byGroup map[int]tally
}

func (c *counter) count(row int32) {
	own, id := c.ledger.rows[row], c.ledger.groups[row]
	if own.weight() == 1 || own.weight() == 0 { // alone in its group, or covered
		c.add(own, 1)
		return
	}
	if c.byGroup == nil {
		c.byGroup = map[int]tally{}
	}
	group := c.byGroup[id]
	if group.weight() > 0 {
		c.add(group, -1/group.weight())
	}
	group.add(own, 1)
	c.add(group, 1/group.weight())
	c.byGroup[id] = group
}

// hits keeps the rows that are in the class and not yet covered.
func (l *ledger) hits(rows []int32) []int32 {
	var kept []int32
	for _, i := range rows {
		if l.rows[i].hits > 0 {
			kept = append(kept, i)
		}
	}
	return kept
}

// solvedRows lists the hits that the detector solves.
func (l *ledger) solvedRows() (rows []int32) {
	for i, row := range l.rows {
		if row.solved > 0 {
			rows = append(rows, int32(i))
		}
	}
	return rows
}

// surprise is the G statistic of a tally against the rest's rate, or 0 if the class is no commoner in it.
func (l *ledger) surprise(t tally) float64 {
	if t.hits*l.rest.misses <= t.misses*l.rest.hits {
		return 0
	}
	part := (t.hits + t.misses) / (l.rest.hits + l.rest.misses)
	g := t.hits * math.Log(t.hits/(part*l.rest.hits))
	if t.misses > 0 {
		g += t.misses * math.Log(t.misses/(part*l.rest.misses))
	}
	return 2 * g
}

// isTelling says whether a trait raises the odds of the class enough to be worth a reader's time. In large data,
// even a slight lean has a large G.
func (l *ledger) isTelling(t tally) bool {
	return t.hits*l.all.misses >= leastOdds*t.misses*l.all.hits
}
