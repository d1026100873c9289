package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// ship writes the workspace's rows into the folder "project", in the shapes that benchmarks come in.
func ship(t *testing.T) {
	var members, pairs, news []string
	files := map[string]string{"inline.tsv": "image\ttext\tlabel\n", "fake.csv": "image,text\n", "real.csv": "image,text\n"}
	for i, row := range readCSV(t, "data/data.csv")[1:] {
		id, content, text, class := row[0], string(kit.Read(t, "data", row[1])), row[2], row[3]
		name := fmt.Sprintf("%d.png", i)
		files["visual_news/origin/"+name] = content
		members = append(members, id+".png", content, id+".txt", text, id+".json", fmt.Sprintf(`{"label": %q}`, class))
		files["inline.tsv"] += fmt.Sprintf("%s\t%s\t%s\n", base64.StdEncoding.EncodeToString([]byte(content)), text, class)
		files[class+".csv"] += fmt.Sprintf("gone.png|/home/ana/%s,%q\n", name, text)
		files[map[string]string{"fake": "rumor.txt", "real": "nonrumor.txt"}[class]] +=
			fmt.Sprintf("%d%s\nhttp://example.com/%s|null\n%s\n", i, strings.Repeat("|x", 14), name, text)
		pairs = append(pairs, fmt.Sprintf(`{"id": %d, "image_id": %[1]d, "falsified": %t}`, i, class == "fake"))
		news = append(news, fmt.Sprintf(`{"id": %d, "caption": %q, "image_path": %q}`, i, text, name))
	}
	files["shard.tar"] = kit.Tar(t, members...)
	files["val.json"] = `{"annotations": [` + strings.Join(pairs, ",") + "]}"
	files["visual_news/origin/data.json"] = "[" + strings.Join(news, ",") + "]"
	for name, content := range files {
		kit.Write(t, "project", name, content)
	}
}

func TestShippedShapesServeEveryCommand(t *testing.T) {
	const rows = 40
	workspace(t, rows)
	ship(t)
	for _, c := range []struct {
		data, out, says string
		lacking         int
	}{
		{"project/shard.tar", "kept.tar", "", 0},
		{"project/inline.tsv", "kept.tsv.zst", "", 0},
		{"fake=project/fake.csv real=project/real.csv", "kept.csv.gz", "without CLASS=", rows},
		{"project/rumor.txt project/nonrumor.txt", "kept.csv", "written as CSV", 0},
		{"project/val.json", "kept.json", "", 0},
	} {
		t.Run(c.out, func(t *testing.T) {
			const flags = " --model model --views benefit --features store"
			succeed(t, "encode "+c.data+flags+" --shard 0/2")
			succeed(t, "analyze "+c.data+flags+" --overwrite -o project/run")
			r := kit.Must(run.Open("project/run"))(t)
			flagged := strings.Count(string(kit.Read(t, "project/run/samples.csv")), "lacks-images")
			if len(r.Samples) != rows || flagged != c.lacking {
				t.Errorf("%d samples, of which %d lack images", len(r.Samples), flagged)
			}
			pictures := func(dir string) int { return strings.Count(string(kit.Read(t, dir, "report.html")), "data:image/") }
			if got := pictures("project/run"); got < rows {
				t.Errorf("the report has %d pictures", got)
			}

			// The rest happens as on another machine.
			kit.OK(t, os.Rename("project", "moved"))
			t.Cleanup(func() { kit.OK(t, os.Rename("moved", "project")) })
			kit.OK(t, os.RemoveAll(os.Getenv("MODBIAS_CACHE")+"/images"))
			kit.WantText(t, succeed(t, "annotate moved/run -n 40 -o "+t.TempDir()), "shows 40 samples")
			kit.WantText(t, succeed(t, "filter moved/run --weights -o out/"+c.out), c.says)
			kept := result[audit.Inspection](t, "inspect --strict --group-column weight out/"+c.out)
			compressed := strings.Contains(kept.Sources[0].Format, ", ")
			if !maps.Equal(kept.Classes, r.Summary.Classes) || kept.Images != rows || compressed != (strings.Count(c.out, ".") == 2) {
				t.Errorf("the copy gives %+v", kept)
			}
		})
	}
}

func TestInspectFailsIfNoRowIsUsable(t *testing.T) {
	t.Chdir(t.TempDir())
	kit.Write(t, ".", "d.csv", "image,text,label\na.png,,real\na.png,cat,?\nb.png,dog,?\n")
	fail(t, failed, "inspect d.csv", "no row can be used", `line 3: class missing (the class is "?"`)
	stdout, _, status := call(t.Context(), "inspect d.csv --json")
	var got struct {
		audit.Inspection
		Error string
	}
	kit.OK(t, json.Unmarshal([]byte(stdout), &got))
	if status != failed || got.Rows != 3 || got.Skipped["class missing"] != 2 || !strings.Contains(got.Error, "class missing 2") {
		t.Errorf("status %d with %s", status, stdout)
	}
}
