// Package copies finds near copies: a picture that was cropped, mirrored or lettered, or a caption posted again.
//
// A detector that meets in its test a near copy of what it learned from knows the answer by heart, and data with
// coin-toss classes then looks biased. So near copies join one group, which is left out of a fit as a whole.
// Linking too much costs a little power, and linking too little invents bias. So rows whose embeddings are merely
// alike join a group too, but only those whose patches or words correspond are called copies.
package copies

import (
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
)

// cosines are the levels at which two rows are linked. A chain that is no group at one is cut at the next.
// The last is for pictures that are all alike, among which only those with all but the same pixels are copies.
var cosines = [...]float32{0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.999}

const (
	// jointLevels is how many of the levels are tried on the links of both modalities together.
	jointLevels = 6
	// never is a cosine that no two rows reach.
	never = 2
	// A chain of more than this share of the rows, and of the exact groups, is a trait of the data set, and no group.
	widespread = 0.1
	// A chain of more than short rows is a group only if the mean cosine within it reaches tight. Otherwise it may
	// have wandered from one subject to another.
	short, tight = 24, 0.6
)

// Row is what is compared of a row.
type Row struct {
	Embeddings [2][]float32 // of its first picture and its first window
	Pictures   []Picture
	Wording    Wording
}

// Joined says which of the fit rows are near copies of each other.
type Joined struct {
	// Group holds each row's group, numbered from 0 in order of appearance. No exact group is divided.
	Group []int
	// NearCopy says whether a row is a true copy of one outside its exact group.
	NearCopy []bool
	// Copies numbers the sets of rows that true copies connect, and Alike those that one modality's links connect
	// within a group. Each is numbered by its first row.
	Copies []int
	Alike  [2][]int
	// Tangled counts the rows whose captions are copies, and that lie in different groups because of a web.
	Tangled int
	// Index finds the near copies of other rows among these.
	Index Index
}

// Join joins the exact groups that copies, or alike embeddings, link. exact has an id for each row.
// There must be a row, and all embeddings of a modality must have one length.
func Join(ctx context.Context, rows []Row, exact []int) (*Joined, error) {
	partition := detect.NewPartition(exact)
	j := &Joined{}
	index := &j.Index
	if err := index.findCopies(ctx, rows, partition); err != nil {
		return nil, err
	}
	var copied, surely [2]detect.UnionFind
	for m, f := range []*Families{&index.Pictures.Families, &index.Texts.Families} {
		copied[m], surely[m] = f.rows(len(rows), f.Family), f.rows(len(rows), f.Original)
	}

	all := newLinks(len(rows))
	var own, withGroups [2]*links
	for m := range index.Sides {
		vectors := modality(rows, m)
		centring := detect.ByDirection(vectors)
		units := centring.Directions(vectors)
		found, err := linkWithoutWidespread(ctx, units, partition)
		if err != nil {
			return nil, err
		}
		found.joinSets(copied[m])
		own[m], withGroups[m] = found, newLinks(len(rows))
		withGroups[m].merge(found)
		withGroups[m].joinGroups(partition)
		all.merge(withGroups[m])
		index.Sides[m] = newSide(centring, units)
	}

	// Recurring pictures under recurring captions can tie most rows into one web, at any level. Its rows are then
	// joined by their pictures alone, and those that have no copy of a picture by their captions.
	c := newCutter(partition, index.Sides, copied)
	web, _ := c.cut(allRows(len(rows)), all[:jointLevels])
	rest := web
	for _, side := range withGroups {
		refused, alone := c.cut(slices.Sorted(slices.Values(rest)), side[:])
		rest = slices.Concat(refused, alone)
	}
	index.Group, index.Least = detect.NewPartition(c.leaders).Of, c.least
	j.Group = index.Group
	j.Tangled = c.torn(web, withGroups[1][jointLevels-1])
	j.Alike = [2][]int{c.alike(own[0]), c.alike(own[1])}
	j.markCopies(surely, exact)
	return j, nil
}

func (j *Joined) markCopies(copied [2]detect.UnionFind, exact []int) {
	j.NearCopy = make([]bool, len(exact))
	either := detect.NewUnionFind(len(exact))
	for _, sets := range copied {
		for _, set := range sets.Divide(allRows(len(exact))) {
			changed := slices.ContainsFunc(set, func(row int) bool { return exact[row] != exact[set[0]] })
			for _, row := range set {
				j.NearCopy[row] = j.NearCopy[row] || changed
				either.Join(row, set[0])
			}
		}
	}
	for row := range exact {
		j.Copies = append(j.Copies, either.Root(row))
	}
}

func modality(rows []Row, m int) [][]float32 {
	vectors := make([][]float32, len(rows))
	for i, row := range rows {
		vectors[i] = row.Embeddings[m]
	}
	return vectors
}

func allRows(count int) []int { return detect.NewUnionFind(count) }
