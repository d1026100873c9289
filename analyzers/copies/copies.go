// Package copies finds near copies: a picture that was cropped or saved again, or a caption posted with another link.
//
// A detector that meets in its test a near copy of what it learned from knows the answer by heart, and data with
// coin-toss classes then looks biased. So near copies join one group, which is left out of a fit as a whole.
// Linking too much costs a little power, and linking too little invents bias.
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

// Embeddings are those of a row's whole image and whole caption, in that order.
type Embeddings [2][]float32

// Joined says which of the fit rows are near copies of each other.
type Joined struct {
	// Group holds each row's group, numbered from 0 in order of appearance. No exact group is divided.
	Group []int
	// NearCopy says whether a row is linked to one outside its exact group.
	NearCopy []bool
	// Tangled counts the rows whose captions are copies, and that lie in different groups because of a web.
	Tangled int
	// Index finds the near copies of other rows among these.
	Index Index
}

// Join compares all pairs of rows, and joins the exact groups that near copies link. exact has an id for each row.
// There must be a row, and all embeddings of a modality must have one length.
func Join(ctx context.Context, rows []Embeddings, exact []int) (*Joined, error) {
	partition := detect.NewPartition(exact)
	all := newLinks(len(rows))
	all.joinGroups(partition)

	var (
		index  Index
		bySide [2]*links
	)
	for m := range index.Sides {
		vectors := modality(rows, m)
		centring := detect.ByDirection(vectors)
		units := centring.Directions(vectors)
		found, err := linkWithoutWidespread(ctx, units, partition)
		if err != nil {
			return nil, err
		}
		all.merge(found)
		found.joinGroups(partition)
		bySide[m] = found
		index.Sides[m] = newSide(centring, units)
	}

	// Recurring pictures under recurring captions can tie most rows into one web, at any level. Its rows are then
	// joined by their pictures alone, and those that have no copy of a picture by their captions.
	c := newCutter(partition, index.Sides)
	web, _ := c.cut(allRows(len(rows)), all.chains[:jointLevels])
	rest := web
	for _, side := range bySide {
		refused, alone := c.cut(slices.Sorted(slices.Values(rest)), side.chains[:])
		rest = slices.Concat(refused, alone)
	}
	index.Group, index.Least = detect.NewPartition(c.leaders).Of, c.least
	index.UsualLeast = median(c.least)
	joined := &Joined{Tangled: c.torn(web, bySide[1].chains[jointLevels-1]), Group: index.Group, NearCopy: make([]bool, len(rows)), Index: index}
	for i, nearest := range all.nearest {
		joined.NearCopy[i] = nearest >= index.Least[i]
	}
	return joined, nil
}

func modality(rows []Embeddings, m int) [][]float32 {
	vectors := make([][]float32, len(rows))
	for i, row := range rows {
		vectors[i] = row[m]
	}
	return vectors
}

func allRows(count int) []int { return detect.NewUnionFind(count) }
