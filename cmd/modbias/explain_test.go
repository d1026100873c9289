package main

import (
	"image"
	"image/color"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/explain"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func number(t *testing.T, dir, name string) map[string]float64 {
	values := map[string]float64{}
	for id, cell := range column(t, dir, name) {
		values[id] = kit.Must(strconv.ParseFloat(cell, 64))(t)
	}
	return values
}

func TestEveryLabelCanBeQuestioned(t *testing.T) {
	workspace(t, 240)
	replant(t, "--quiet-cues word,logo --quiet-rate 0.15")
	const markup = `<script>alert("x")</script>`
	cues := map[string]string{}
	var first []string
	editData(t, func(_ int, row []string) {
		cues[row[0]] = row[4]
		if row[4] == "logo" { // a mark in one corner, strong enough for a model with random weights
			marked := imaging.Paste(kit.Must(imaging.Open("data/"+row[1]))(t), imaging.New(16, 16, color.NRGBA{G: 255, A: 255}), image.Pt(16, 16))
			kit.OK(t, imaging.Save(marked, "data/"+row[1]))
		}
		if row[4] != "word" && len(first) < 2 {
			row[2] = "picture of " + markup
			first = append(first, row[0])
		}
	})
	printed := succeed(t, analyze+"-o run --details")
	kit.WantText(t, printed, "One modality alone solves", "with the fitting", "at epsilon", "stability under 0.8")
	bias, gap, margin, stability := column(t, "run", "bias"), number(t, "run", "gap"), number(t, "run", "margin"), number(t, "run", "stability")

	t.Run("the columns agree with the label", func(t *testing.T) {
		near, far := []float64{}, []float64{}
		for id, label := range bias {
			if (label == "UI") != (gap[id] > 0.25) || (label == "UT") != (gap[id] < -0.25) || math.Abs(math.Abs(math.Abs(gap[id])-0.25)-margin[id]) > 1e-5 {
				t.Errorf("%s is %s with a gap of %v and a margin of %v", id, label, gap[id], margin[id])
			}
			if margin[id] < 0.08 {
				near = append(near, stability[id])
			} else if margin[id] > 0.3 {
				far = append(far, stability[id])
			}
		}
		if slices.Min(near) > 0.6 || slices.Min(far) < 0.8 {
			t.Errorf("labels near a threshold have the stabilities %v, and those far from one %v", near, far)
		}
	})

	t.Run("another threshold has its own shares and stabilities", func(t *testing.T) {
		s := kit.ReadJSON[run.Summary](t, "run/summary.json")
		strict := result[run.Summary](t, "relabel run -o strict --epsilon 0.6")
		for _, label := range analyzers.Labels() {
			if got, want := s.Sweep[len(s.Sweep)-1].Shares[label], strict.Shares["bias"][label]; got.Count != want.Count || got.Interval != want.Interval {
				t.Errorf("at 0.6 the sweep has %+v for %s, and relabel %+v", got, label, want)
			}
		}
		// The word is learned alike by every refit, and the picture's mark is not.
		if share := s.Shares["bias"][analyzers.UI]; share.Refitted[0] >= share.Interval[0] || share.Refitted[1] <= share.Interval[1] {
			t.Errorf("UI has the interval %v, and %v with the fitting", share.Interval, *share.Refitted)
		}
		succeed(t, "relabel strict -o back --epsilon 0.25")
		sameFile(t, "run/samples.csv", "back/samples.csv")
		if maps.Equal(number(t, "strict", "stability"), stability) {
			t.Error("the stabilities are those of the old threshold")
		}
	})

	t.Run("explain names the cue, its word and its corner", func(t *testing.T) {
		ids := slices.Sorted(maps.Keys(bias))
		found, all := map[string]int{}, map[string]int{}
		for k, s := range result[explain.Result](t, "explain run "+strings.Join(ids, " ")).Samples {
			if s.ID != ids[k] || string(s.Bias) != bias[s.ID] || math.Abs(s.Margin-margin[s.ID]) > 1e-5 || *s.Stability != stability[s.ID] || len(s.Alike) != 4 {
				t.Fatalf("%s is explained as %+v", ids[k], s)
			}
			said, cue := strings.Join(s.Reasons, " "), cues[s.ID]
			all[cue]++
			switch word := strings.Contains(strings.Join(s.Highlights, " "), "reportedly"); {
			case cue == "word" && word && strings.Contains(said, "carries the shortcut phrase-"):
				found[cue]++
			case cue == "logo" && strings.Contains(said, "carries the shortcut look-") && strings.Contains(said, "The bottom right "):
				found[cue]++
			}
		}
		for _, cue := range []string{"word", "logo"} {
			if all[cue] == 0 || found[cue] < all[cue]*8/10 {
				t.Errorf("the %s is explained in %d of %d rows", cue, found[cue], all[cue])
			}
		}
	})

	t.Run("the page shows copies, and text as text", func(t *testing.T) {
		for range 2 {
			kit.WantText(t, succeed(t, "explain run -o why.html "+first[0]), "Copies of its picture or caption connect it to", first[1])
		}
		page := string(kit.Read(t, "why.html"))
		kit.WantText(t, page, "&lt;script&gt;", "A copy", "Most alike picture", `class="heat"`)
		if strings.Contains(page, "<script") {
			t.Error("a caption has become markup")
		}
		kit.Write(t, ".", "notes.html", "mine")
		refuse(t, failed, "explain run -o notes.html "+first[0], "not a page of explanations")
		refuse(t, failed, "explain run -o run/report.html --overwrite "+first[0], "part of")
		refuse(t, failed, "explain run nobody", `no sample "nobody"`, "samples.csv")
		refuse(t, wrongUsage, "explain run", "no sample was named")

		kit.OK(t, os.RemoveAll("run/features"))
		kit.WantText(t, succeed(t, "explain run "+first[0]), "The detectors give", "warning: the parts of the picture and the most alike samples are left out")
	})
}

func TestReleasedRunsAreExplained(t *testing.T) {
	releasedProject(t)
	for _, dir := range []string{"project/runs/first", "project/runs/three"} {
		row := readCSV(t, dir+"/samples.csv")[1]
		s := result[explain.Result](t, "explain "+dir+" -o why.html "+row[0]).Samples[0]
		if string(s.Bias) != row[2] || s.Stability != nil || s.Margin <= 0 {
			t.Errorf("%s: %+v", dir, s)
		}
		kit.WantText(t, strings.Join(s.Reasons, " "), "stability is not known")
	}
}
