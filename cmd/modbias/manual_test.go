package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// The commands of the manual run as they stand, with the tiny model in place of the default one.
func TestTheManualsCommandsRun(t *testing.T) {
	workspace(t, 240)
	replant(t, "--quiet-cues word,tint --quiet-rate 0.15")
	kit.OK(t, os.Rename("data", "benchmark"))
	for _, name := range []string{"a", "b", "c"} { // what annotators would hand back
		kit.Write(t, ".", "gold-"+name+".csv", kit.Read(t, "benchmark/gold.csv"))
	}
	data, predictions := readCSV(t, "benchmark/data.csv"), "id,condition,p_real,p_fake\n"
	writeCSV(t, "benchmark/train.csv", data[:161])
	writeCSV(t, "benchmark/other.csv", data[:101])
	writeCSV(t, "benchmark/test.csv", slices.Concat(data[:1], data[161:]))
	for _, row := range data[1:] {
		predictions += fmt.Sprintf("%[1]s,image,0.9,0.1\n%[1]s,text,0.5,0.5\n%[1]s,both,0.8,0.2\n", row[0])
	}
	kit.Write(t, ".", "predictions.csv", predictions)
	// go stands for the tool that builds modbias: here it is built already, and these are its tests.
	wrapper := `
		modbias() { case $1 in
			analyze | encode | profile | demo) command modbias "$@" --model model ;;
			ask) command modbias "$@" --endpoint ` + serve(t, bySight).URL + ` ;;
			*) command modbias "$@" ;;
		esac; }
		go() { if [ "$1 $2" = "run ./cmd/modbias" ]; then modbias "${@:3}"; fi; }
	`
	kit.OK(t, os.Symlink("benchmark/data.csv", "data.csv"))
	for _, folder := range []string{"images", "scenes"} {
		kit.OK(t, os.Symlink("benchmark/"+folder, folder))
	}
	wanted := map[string]string{"README.md": "scores.npz holds", "evaluation.md": `\begin{tabular}`, "guide.md": "The bottleneck is", "ranking.md": "without the image", "splits.md": "control", "labels.md": "refits on resampled groups", "cluster.md": "Shard 1/2", "method.md": "Against what was planted"}
	pages := append(kit.Must(filepath.Glob(filepath.Join(packageDir, "../../docs/*.md")))(t), filepath.Join(packageDir, "../../README.md"))
	for _, page := range pages {
		text := wrapper
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(kit.Read(t, page), -1) {
			text += string(block[1])
		}
		out, err := script(t, text).CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v\n%s", page, err, out)
		}
		kit.WantText(t, string(out), wanted[filepath.Base(page)])
		delete(wanted, filepath.Base(page))
	}
	if len(wanted) > 0 {
		t.Errorf("pages are missing: %v", wanted)
	}
}
