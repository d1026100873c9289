package figure

import (
	"fmt"
	"testing"
)

func TestEveryWayToAPercentageIsShownAlike(t *testing.T) {
	noisy := 0
	for whole := 1; whole <= 400; whole++ {
		for part := range whole + 1 {
			exact, byShare := 100*float64(part)/float64(whole), 100*(float64(part)/float64(whole))
			if fmt.Sprintf("%.1f", exact) != fmt.Sprintf("%.1f", byShare) {
				noisy++
			}
			if want := fmt.Sprintf("%.1f", exact); Tenths(byShare) != want || Tenths(Percent(part, whole)) != want {
				t.Fatalf("%d of %d is shown as %s, want %s", part, whole, Tenths(byShare), want)
			}
		}
	}
	if noisy == 0 {
		t.Error("no case has noise that shows")
	}
}

func TestEndsNeverMeet(t *testing.T) {
	for ends, want := range map[[2]float64]string{{99.99, 100}: "99.9 100.0", {0, 0.004}: "0.0 0.1", {33.31, 33.33}: "33.3 33.4", {12.34, 56.78}: "12.3 56.8"} {
		if from, to := Ends(ends[0], ends[1]); from+" "+to != want {
			t.Errorf("%v is shown as %s to %s", ends, from, to)
		}
	}
}

func TestRoughKeepsFewFromNoneAndMostFromAll(t *testing.T) {
	for percent, want := range map[float64]string{0: "0", 0.04: "0.04", 0.4: "0.4", 16.6: "17", 99.6: "99.6", 99.96: "99.96", 100: "100"} {
		if got := Rough(percent); got != want {
			t.Errorf("%v is shown as %s", percent, got)
		}
	}
}
