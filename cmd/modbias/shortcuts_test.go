package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/plant"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// column reads one column of a run's samples.csv, by id.
func column(t *testing.T, dir, name string) map[string]string {
	rows, values := readCSV(t, dir+"/samples.csv"), map[string]string{}
	for _, row := range rows[1:] {
		values[row[0]] = row[slices.Index(rows[0], name)]
	}
	return values
}

func TestQuietCuesAreFoundNamedShownAndDropped(t *testing.T) {
	workspace(t, 240)
	replant(t, "--quiet-cues capitals,word,tint --quiet-rate 0.125")
	printed := succeed(t, analyze+"-o run")
	s := kit.ReadJSON[run.Summary](t, "run/summary.json")
	carried, bias := column(t, "run", "shortcut"), column(t, "run", "bias")

	// Each cue's rows are labelled for its modality, and carry one shortcut between them.
	named := map[string]map[string]int{"capitals": {}, "word": {}, "tint": {}}
	for _, row := range readCSV(t, "data/data.csv")[1:] {
		if cue := row[4]; named[cue] != nil && (bias[row[0]] == "UI") == (cue == "tint") && bias[row[0]] != "MB" {
			named[cue][carried[row[0]]]++
		}
	}
	byCue := map[string]run.Shortcut{}
	for cue, counts := range named {
		at := slices.IndexFunc(s.Shortcuts, func(shortcut run.Shortcut) bool { return counts[shortcut.ID] >= 24 })
		if at < 0 {
			t.Fatalf("the 30 rows with %s are found as %v among %+v", cue, counts, s.Shortcuts)
		}
		byCue[cue] = s.Shortcuts[at]
	}
	word := byCue["word"]
	if word.Modality != "text" || word.Class != "fake" || word.Rows != 30 || word.Purity != 1 || carried[word.Examples[0]] != word.ID {
		t.Errorf("the word is described as %+v", word)
	}
	kit.WantText(t, word.Name, "reportedly")
	lead, _, _ := strings.Cut(printed, "Detector")
	kit.WantText(t, lead, "30 captions are in capitals, and all 30 are fake", "pictures share a look")
	kit.WantText(t, string(kit.Read(t, "run/report.html")), "<mark>reportedly", `alt="A picture with the look"`, `alt="An ordinary picture"`)

	tint := byCue["tint"]
	succeed(t, "explain run "+tint.Examples[0]+" -o why.html")
	_, others, _ := strings.Cut(string(kit.Read(t, "why.html")), "Others with "+tint.ID)
	if others, _, _ = strings.Cut(others, "</div>"); strings.Count(others, "<img") != 5 || !strings.Contains(others, tint.Name) {
		t.Errorf("the look is shown as %.200s", others)
	}

	kit.WantText(t, succeed(t, "filter run -o data/less.csv --drop-shortcut "+word.ID+" --drop-shortcut "+byCue["capitals"].ID), "holds 180 rows")
	if kept := string(kit.Read(t, "data/less.csv")); strings.Contains(kept, "reportedly") || strings.Contains(kept, "PICTURE OF") {
		t.Error("a row with a dropped shortcut is left")
	}
	fail(t, wrongUsage, "filter run -o x.csv --drop-shortcut look-99", word.ID)

	for _, flags := range []string{"--views flow", "--views causal", "--rule paper", "--sample 120"} {
		kit.WantText(t, succeed(t, analyze+"-o other --overwrite --features run/features "+flags), "captions are in capitals")
		labels, found, all := column(t, "other", "bias"), 0, 0
		for id := range labels {
			if carried[id] == byCue["capitals"].ID {
				all++
				found += strings.Count(labels[id], "UT")
			}
		}
		if all == 0 || found < all*9/10 {
			t.Errorf("with %s, %d of %d rows in capitals are UT", flags, found, all)
		}
	}
}

func TestAShortcutOfOneAmongSeveralClassesStaysText(t *testing.T) {
	workspace(t, 180)
	replant(t, "--rate 0")
	editData(t, func(i int, row []string) {
		row[3] = []string{"real", "fake", "<b>satire"}[i%3]
		if i%6 == 2 {
			row[2] += " <i onion"
		}
	})
	s := result[run.Summary](t, analyze+"-o run")
	if len(s.Shortcuts) != 1 || s.Shortcuts[0].Class != "<b>satire" || s.Shortcuts[0].Rows != 30 || s.Shares["bias"]["UT"].Count < 30 {
		t.Errorf("%d rows are UT, and the shortcuts are %+v", s.Shares["bias"]["UT"].Count, s.Shortcuts)
	}
	if report := string(kit.Read(t, "run/report.html")); strings.Contains(report, "<b>satire") || strings.Contains(report, "<i onion") {
		t.Error("a class or caption is markup in the report")
	}
}

// Each picture comes four times in other files, and the class is a coin toss for each picture.
func TestNearCopiesInventNoBias(t *testing.T) {
	workspace(t, 200)
	scenes, toss := readCSV(t, "data/scenes.csv")[1:], seeded.Rand(0, "toss")
	rows := [][]string{{"id", "image", "text", "label"}}
	for source := range 50 {
		class := fmt.Sprint("class", toss.IntN(2))
		for k := range 4 {
			name := fmt.Sprintf("copies/%d-%d.png", source, k)
			kit.Write(t, "data", name, fmt.Append(kit.Read(t, "data", scenes[source][1]), k))
			rows = append(rows, []string{name, name, fmt.Sprintf("%x", toss.Uint64()), class})
		}
	}
	writeCSV(t, "data/data.csv", rows)
	s := result[run.Summary](t, analyze+"-o run")
	if s.Shares["bias"]["MB"].Count != 200 || len(s.Shortcuts) > 0 || *s.NearCopies != 200 || s.Groups["class0"]+s.Groups["class1"] > 50 {
		t.Errorf("%d are MB and %d near copies, in %v groups", s.Shares["bias"]["MB"].Count, *s.NearCopies, s.Groups)
	}
	groups := column(t, "run", "group")
	if flags := column(t, "run", "flags"); flags["copies/7-2.png"] != "near-copy" || groups["copies/7-2.png"] != groups["copies/7-0.png"] {
		t.Errorf("a copy has the flags %q, or a group of its own", flags["copies/7-2.png"])
	}

	last := func(row []string) bool { return strings.HasSuffix(row[0], "-3.png") }
	writeCSV(t, "data/train.csv", slices.DeleteFunc(slices.Clone(rows), last))
	writeCSV(t, "data/test.csv", slices.Concat(rows[:1], slices.DeleteFunc(slices.Clone(rows), func(row []string) bool { return !last(row) })))
	kit.WantText(t, succeed(t, "analyze data/test.csv --train data/train.csv --model model --features run/features -o test"), "50 are near copies of rows in the training data")
	if s := kit.ReadJSON[run.Summary](t, "test/summary.json"); s.Overlap.NearCopies != 50 || s.Overlap.Images != 0 || s.Shares["bias"]["MB"].Count != 50 {
		t.Errorf("the overlap is %+v, and the shares %v", s.Overlap, s.Shares["bias"])
	}
}

// verdicts holds each sample's label and scores, by its image and caption.
func verdicts(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	for _, s := range kit.Must(run.Open(dir))(t).Samples {
		all[s.ImageHash+s.Text] = fmt.Sprint(s.Bias, s.Kind, s.Scores, s.Shortcuts)
	}
	return all
}

func TestTheSameRowsGiveTheSameLabels(t *testing.T) {
	workspace(t, 240)
	rows := readCSV(t, "data/data.csv")
	header, rows := rows[:1], rows[1:]
	for i := range 6 { // twins, whose groups are numbered by the rows' order
		rows[40*i][2] = rows[239-i][2]
	}
	writeCSV(t, "data/data.csv", slices.Concat(header, rows))
	succeed(t, analyze+"-o run --id-column none")
	want := verdicts(t, "run")
	if kit.ReadJSON[run.Summary](t, "run/summary.json").Shares["flow"]["MB"].Count == 240 {
		t.Fatal("no view has found anything that could move")
	}

	seeded.Rand(0, "").Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
	writeCSV(t, "data/data.csv", slices.Concat(header, rows))
	succeed(t, encode+"--features store --limit 20")
	succeed(t, analyze+"-o shuffled --id-column none --features store")
	if !maps.Equal(verdicts(t, "shuffled"), want) {
		t.Error("the results move with the order of the rows, or with what filled the store first")
	}

	// Among the rows to label, a third share a caption. That is no matter for the others.
	for _, row := range rows[220:] {
		row[2] = rows[0][2]
	}
	writeCSV(t, "data/train.csv", slices.Concat(header, rows[:180]))
	label := func(name string, some [][]string) map[string]string {
		writeCSV(t, "data/"+name+".csv", slices.Concat(header, some))
		succeed(t, "analyze data/"+name+".csv --train data/train.csv --model model --features store -o "+name)
		return verdicts(t, name)
	}
	many, few := label("many", rows[175:]), label("few", rows[216:222])
	for key, verdict := range few {
		if many[key] != verdict {
			t.Errorf("in other company a row has %s, and not %s", many[key], verdict)
		}
	}
	if len(few) != 6 {
		t.Errorf("%d rows were labelled", len(few))
	}
}

func TestPlantPlantsQuietCuesAndNearCopies(t *testing.T) {
	workspace(t, 100)
	planted := result[plant.Result](t, "plant data/scenes.csv -o control --quiet-cues all --quiet-rate 0.02 --near-copies 0.1")
	want := map[string]int{"near copy": 30, "none": 50, "swapped caption": 34}
	for _, cue := range strings.Fields("logo compression tint grain capitals word hashtag exclamation") {
		want[cue] = 2
	}
	if !maps.Equal(planted.Cues, want) || planted.Labels["UI"] != 8 || planted.Labels["UT"] != 8 {
		t.Errorf("planted %+v", planted)
	}
	if in := result[audit.Inspection](t, "inspect control/data.csv --strict"); in.Usable != 130 || in.Images != 130 || len(in.Repeats) > 0 {
		t.Errorf("the copies are exact ones: %+v", in)
	}
	scenes := readCSV(t, "data/scenes.csv")
	for i, row := range readCSV(t, "control/data.csv")[1:101] {
		if want[row[4]] != 2 {
			continue
		}
		own, altered := kit.Must(imaging.Open("data/"+scenes[i+1][1]))(t), kit.Must(imaging.Open("control/"+row[1]))(t)
		if samePicture := slices.Equal(imaging.Clone(own).Pix, imaging.Clone(altered).Pix); row[3] != "fake" || samePicture == (row[2] == scenes[i+1][2]) {
			t.Errorf("%q should be a fake with one half altered", row)
		}
	}
	fail(t, wrongUsage, "plant data/scenes.csv -o x --quiet-cues all --quiet-rate 0.1", "lower --quiet-rate")
	fail(t, wrongUsage, "plant data/scenes.csv -o x --quiet-cues sepia", "logo, compression")
	fail(t, wrongUsage, "plant data/scenes.csv -o x --near-copies 0.9", "--near-copies")
}
