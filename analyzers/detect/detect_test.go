package detect

import (
	"fmt"
	"slices"
	"testing"

	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

func unrelated(n int) []Content {
	rows := make([]Content, n)
	for i := range rows {
		rows[i] = Content{Class: i % 2, Content: [2][]string{{fmt.Sprint("image", i)}, {fmt.Sprint("text", i)}}}
	}
	return rows
}

func TestGroupsChainThroughImagesCaptionsAndTags(t *testing.T) {
	rows := unrelated(40)
	rows[5].Content[features.Image] = []string{"its own", "image1"}
	rows[3].Content[features.Text] = rows[5].Content[features.Text]
	rows[3].Tag, rows[0].Tag = "event", "event"
	groups, repeats := GroupExact(rows)
	if want := []int{0, 0, 1, 0, 2, 0, 3}; !slices.Equal(groups[:7], want) || len(repeats) != 2 {
		t.Errorf("groups %v, want %v; %d repeats", groups[:7], want, len(repeats))
	}
}

func TestALargeRepeatOfOneClassIsAShortcut(t *testing.T) {
	for name, c := range map[string]struct {
		rows, ofClass, othersOfClass int // of 200
		widespread, shortcut         bool
	}{
		"a tenth exactly":              {20, 20, 80, false, true},
		"as few as can be named":       {19, 19, 81, false, true},
		"one fewer":                    {18, 18, 2, false, false},
		"no surprise":                  {20, 20, 110, false, false},
		"one class":                    {21, 21, 90, true, true},
		"95% one class":                {40, 38, 80, true, true},
		"mixed":                        {40, 37, 80, true, false},
		"the class is common anywhere": {40, 40, 128, true, false},
	} {
		rows := unrelated(200)
		for i := range rows {
			rows[i].Class = 0
			if i < c.ofClass || i >= c.rows && i < c.rows+c.othersOfClass {
				rows[i].Class = 1
			}
			if i < c.rows {
				rows[i].Content[features.Text] = []string{"the same"}
			}
		}
		groups, repeats := GroupExact(rows)
		if r := repeats[0]; r.Widespread != c.widespread || r.Shortcut != c.shortcut || (groups[0] != groups[1]) != c.widespread {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestJoiningTwoGroupsMovesFewOtherRowsToAnotherFold(t *testing.T) {
	groups, strata := apart(1000), slices.Repeat([]int{0, 1}, 500)
	before := SplitFolds(groups, strata, seeded.Rand(0, ""))
	for i := 8; i < len(groups); i++ {
		groups[i]-- // rows 7 and 8 are now one group
	}
	moved := 0
	for i, fold := range SplitFolds(groups, strata, seeded.Rand(0, "")) {
		if fold != before[i] {
			moved++
		}
	}
	if moved > 50 {
		t.Errorf("%d of 1,000 rows have moved", moved)
	}
}

func TestSplitKeepsGroupsWholeAndStrataEven(t *testing.T) {
	rng := seeded.Rand(0, "")
	groups, strata := make([]int, 1000), make([]int, 1000)
	for i := range groups {
		groups[i], strata[i] = rng.IntN(400), rng.IntN(10)/9
	}
	folds := SplitFolds(groups, strata, rng)
	var counts [2][Folds]int
	of := map[int]int{}
	for i, fold := range folds {
		if first, seen := of[groups[i]]; seen && first != fold {
			t.Fatalf("group %d straddles folds", groups[i])
		}
		of[groups[i]] = fold
		counts[strata[i]][fold]++
	}
	for stratum, sizes := range counts {
		if slices.Max(sizes[:])-slices.Min(sizes[:]) > 3 {
			t.Errorf("stratum %d is spread as %v", stratum, sizes)
		}
	}
	if slices.Equal(folds, SplitFolds(groups, strata, rng)) {
		t.Error("two splits are the same")
	}
}
