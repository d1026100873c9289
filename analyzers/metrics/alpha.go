package metrics

// Alpha is Krippendorff's alpha for nominal data. Each unit is given as its number of ratings of each label, so
// missing ratings need no mark. It is undefined unless units with two or more ratings hold two different labels.
func Alpha(units [][3]int) (alpha float64, defined bool) {
	var (
		totals   [3]int
		observed float64
	)
	for _, unit := range units {
		if m := unit[0] + unit[1] + unit[2]; m >= 2 {
			observed += float64(unlikePairs(unit)) / float64(m-1)
			for k, n := range unit {
				totals[k] += n
			}
		}
	}
	if unlikePairs(totals) == 0 {
		return 0, false
	}
	expected := float64(unlikePairs(totals)) / float64(totals[0]+totals[1]+totals[2]-1)
	return 1 - observed/expected, true
}

func unlikePairs(n [3]int) int { return n[0]*n[1] + n[0]*n[2] + n[1]*n[2] }
