package dataset

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func asParquet[Row any](t *testing.T, rows ...Row) string {
	var file bytes.Buffer
	kit.OK(t, parquet.Write(&file, rows))
	return file.String()
}

type post struct {
	Data struct {
		Image   string `parquet:"image"`
		Caption string `parquet:"caption"`
	} `parquet:"data"`
	Labels []string `parquet:"labels,list"`
}

func layoutCases(t *testing.T) map[string]benchmarkCase {
	const nested, cat = `{"data": {"image": "p/a.png", "caption": "cat"}, "labels": ["fake", "x"]}`, "0|fake|p/a.png|cat"
	dotted := Options{ImageColumn: "data.image", TextColumn: "data.caption", ClassColumn: "labels.0"}
	inParquet := post{Labels: []string{"fake", "x"}}
	inParquet.Data.Image, inParquet.Data.Caption = "p/a.png", "cat"
	type flat struct{ Image, Text, Label string }
	one := func(name, content string, o Options, want string) benchmarkCase {
		return benchmarkCase{name, o, map[string]string{name: content, "p/a.png": ""}, want}
	}
	cell := func(cell, file string) benchmarkCase {
		return benchmarkCase{"d.csv", Options{}, map[string]string{"d.csv": "image,text,label\n" + cell + ",cat,fake\n", file: "", "q/other.png": ""}, "0|fake|" + file + "|cat"}
	}
	var escaped strings.Builder
	for _, b := range []byte(picture(t, 9)) {
		fmt.Fprintf(&escaped, `\x%02x`, b)
	}
	inline := base64.StdEncoding.EncodeToString([]byte(picture(t, 9)))
	return map[string]benchmarkCase{
		"dotted JSON":    one("d.jsonl", nested, dotted, cat),
		"dotted Parquet": one("d.parquet", asParquet(t, inParquet), dotted, cat),
		"Parquet of one struct": one("d.parquet", asParquet(t, struct{ Post post }{inParquet}),
			Options{ImageColumn: "post.data.image", TextColumn: "post.data.caption", ClassColumn: "post.labels.0"}, cat),
		"a large object":         one("d.jsonl", strings.Replace(nested, `"cat"`, `"cat", "more": "`+strings.Repeat("a", 2<<20)+`"`, 1), dotted, cat),
		"dotted CSV":             one("d.csv", "data,labels\n\"{'image': 'p/a.png', 'caption': 'cat'}\",['fake' 'x']\n", dotted, cat),
		"a list of one":          one("d.jsonl", `{"image": "p/a.png", "text": "cat", "a": [{"b": ["fake"]}]}`, Options{ClassColumn: "a.0.b.0"}, cat),
		"the very name":          one("d.jsonl", `{"image": "p/a.png", "text": "cat", "a": {"b": "no"}, "a.b": "fake"}`, Options{ClassColumn: "a.b"}, cat),
		"a name like it":         one("d.jsonl", `{"image": "p/a.png", "text": "cat", "a": {"b": "fake"}, "a_b": "no"}`, Options{ClassColumn: "a.b"}, cat),
		"dotted bytes":           one("d.jsonl", `{"data": {"image": {"bytes": "`+inline+`"}, "caption": "cat"}, "labels": ["fake"]}`, dotted, "0|fake|embedded|cat"),
		"an object in JSON":      one("d.jsonl", `{"image": {"bytes": null, "path": "p/a.png"}, "text": "cat", "label": "fake"}`, Options{}, cat),
		"an object in CSV":       one("d.csv", "image,text,label\n\"{'bytes': None, 'path': 'p/a.png'}\",cat,fake\n", Options{}, cat),
		"bytes in CSV":           one("d.csv", "image,text,label\n\"{'bytes': b'"+escaped.String()+"', 'path': 'gone.png'}\",cat,fake\n", Options{}, "0|fake|embedded|cat"),
		"by column":              one("d.json", `{"image": [{"path": "p/a.png"}], "text": ["cat"], "label": ["fake"]}`, Options{}, cat),
		"CrisisMMD":              one("s/d.tsv", "tweet_id\timage_id\ttweet_text\timage\tlabel\n7\t7_0\tcat\tp/a.png\tx\n7\t7_1\tcat\tp/a.png\tx\n", Options{}, "7_0|x|p/a.png|cat; 7_1|x|p/a.png|cat"),
		"another project's path": cell("../input/posts/p/a.png", "p/a.png"),
		"a bucket":               cell("gs://posts/p/a.png", "p/a.png"),
		"Label Studio's path":    cell("/data/local-files/?d=caf%C3%A9%201.png", "p/café 1.png"),
		"escapes in the file":    cell("https://example.org/a%20b.png", "p/a%20b.png"),
		"a Mac's accents":        cell("p/café.png", "p/cafe\u0301.png"),
		"a Mac's folder":         cell("é/a.png", "e\u0301/a.png"),
		"URLs that end alike": {"d.csv", Options{}, map[string]string{
			"d.csv": "image,text,label\nhttp://h/fake/1.png,cat,fake\nhttp://h/real/1.png,dog,real\n", "p/fake/1.png": "", "p/real/1.png": "",
		}, "0|fake|p/fake/1.png|cat; 1|real|p/real/1.png|dog"},
		"folders of two classes": {"fake=a real=b", Options{}, map[string]string{"a/1.png": "", "a/1.txt": "cat\n", "b/1.png": "", "b/1.png.txt": "\uFEFFdog"},
			"a/1|fake|a/1.png|cat; b/1|real|b/1.png|dog"},
		"a folder for each class": {"all/", Options{}, map[string]string{"all/fake/v1.2.png": "", "all/fake/v1.2.txt": "cat", "all/.cache/x.txt": "no"},
			"all/fake/v1.2|fake|all/fake/v1.2.png|cat"},
		"two pictures of one name": {"fake", Options{}, map[string]string{"fake/1.jpg": "", "fake/1.png": "", "fake/1.txt": "cat"},
			"fake/1|fake|fake/1.jpg+fake/1.png|cat"},
		"img2dataset's files": {"all", Options{}, map[string]string{
			"all/00000/0.png": "", "all/00000/0.txt": "cat", "all/00000/0.json": `{"label": "fake"}`, "all/00000.parquet": "PAR1", "all/00000_stats.json": "{}",
		}, "00000/0|fake|all/00000/0.png|cat"},
		"numbered folders of pictures": {"all", Options{}, map[string]string{"all/00000/0.png": "", "all/d.parquet": asParquet(t, flat{"0.png", "cat", "fake"})},
			"0|fake|all/00000/0.png|cat"},
		"Parquet in a sub-folder": {"hub", Options{}, map[string]string{"hub/default/train/0.parquet": asParquet(t, flat{"a.png", "cat", "fake"}), "hub/default/train/a.png": ""},
			"0|fake|hub/default/train/a.png|cat"},
	}
}

func TestLayoutsAreReadAndWrittenBack(t *testing.T) {
	for name, c := range layoutCases(t) {
		t.Run(name, func(t *testing.T) {
			layOut(t, c.files)
			set := kit.Must(Read(t.Context(), strings.Fields(c.data), c.options, Pairs, 0, nil))(t)
			if got := describe(set); got != c.want {
				t.Fatalf("\n got %s\nwant %s", got, c.want)
			}
			keep := map[int]Chosen{}
			for _, s := range set.Samples {
				keep[s.Row] = Chosen{[]string{s.Image.Path}, s.Text}
			}
			for _, path := range []string{"copy", "../else/where/copy"} {
				path += filepath.Ext(c.data)
				kit.OK(t, Copy(t.Context(), set.Sources, c.options, keep, path))
				copied := kit.Must(Read(t.Context(), []string{path}, c.options, Pairs, 0, nil))(t)
				same := func(a, b Sample) bool {
					return a.ID == b.ID && a.Class == b.Class && a.Text == b.Text && a.Image.Hash == b.Image.Hash
				}
				if !slices.EqualFunc(copied.Samples, set.Samples, same) {
					t.Errorf("%s holds %s", path, describe(copied))
				}
			}
		})
	}
}

func TestAColumnThatDoesNotFitIsRefused(t *testing.T) {
	rows := func(header, row string) string {
		for i := range 12 {
			header += "\n" + strings.NewReplacer("$n", fmt.Sprint(i), "$c", []string{"fake", "real"}[i%2]).Replace(row)
		}
		return header
	}
	var archive bytes.Buffer
	packer := zip.NewWriter(&archive)
	kit.Must(packer.Create("d.csv"))(t)
	kit.OK(t, packer.Close())
	for content, want := range map[string]string{
		rows("", `{"image": "a.png", "text": "cat $n", "label": ["$c", "x"]}`):    "holds lists or objects",
		rows("image,text,label", `a.png,cat $n,"['$c', 'x']"`):                    "as in --class-column label.0",
		rows("", `{"image": "a.png", "text": "cat $n", "label": {"gold": "$c"}}`): "as in --class-column label.gold",
		rows("", `{"image": "a.png", "text": ["cat $n", "dog"], "label": "$c"}`):  "holds lists or objects",
		rows("image,tweet,label,label_text", "a.png,a cat $n,$c,is $c"):           "only names for the classes; name the captions with --text-column (perhaps tweet)",
		rows("image,Title,label", "a.png,Judge a post,$c"):                        "the same text in every row",
		rows("image,text,post,label", "a.png,Is it true?,a cat $n,$c"):            "the same text in every row",
		rows("image,text,label", "a.png,posts/$n.txt,$c"):                         "holds file names",
		rows("file_name,text", "train/a.png,cat $n"):                              "no class column",
		rows("image,file,text,label", "http://h/$n-wide.png,$n,cat $n,$c"):        "try --image-column file",
		rows("", `{"data": {"src": "$n.png", "post": "a cat $n"}, "y": ["$c"]}`): "no image or caption or class column among data, y (and within them data.src, data.post, y.0); " +
			"name them with --image-column (perhaps data.src) and --text-column (perhaps data.post) and --class-column",
		archive.String(): "unpack it",
	} {
		layOut(t, map[string]string{"d": content, "a.png": "", "train/a.png": "", "0.png": "", "1.png": ""})
		_, err := Read(t.Context(), []string{"d"}, Options{}, Pairs, 0, nil)
		kit.WantError(t, err, want)
	}
	layOut(t, map[string]string{"hub/en/0.parquet": "PAR1", "hub/fr/0.parquet": "PAR1"})
	_, err := Read(t.Context(), []string{"hub"}, Options{}, Pairs, 0, nil)
	kit.WantError(t, err, "hub/en, hub/fr")
}

func TestNoPictureStandsInForAnothers(t *testing.T) {
	layOut(t, map[string]string{
		"real.csv": "image,text,label\nold/real/1.png,cat,real\n", "fake.csv": "image,text,label\nold/fake/1.png,dog,fake\nhere/2.png,hen,fake\nhere/3.png,owl,fake\nx/4.png,fox,fake\n",
		"real/1.png": "", "here/3.png": "", "deep/er/2.png": "", "y/4.png": "", "z/4.png": "",
	})
	const want = "0|real|real/1.png|cat; 3|fake|here/3.png|owl; 2: image missing; 3: image missing; 5: image ambiguous"
	if got := describe(kit.Must(Read(t.Context(), []string{"real.csv", "fake.csv"}, Options{}, Pairs, 0, nil))(t)); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestARunsManifestIsReadAgainInTheCharsetThatWasGuessed(t *testing.T) {
	layOut(t, map[string]string{"d.csv": "image,text,label\na.png,caf\xe9,1\n", "a.png": ""})
	sources := kit.Must(Read(t.Context(), []string{"d.csv"}, Options{Encoding: "latin1"}, Pairs, 0, nil))(t).Sources
	sources[0].Reader, sources[0].Format = 2, "CSV in Windows-1252"
	if got := kit.Must(Values(t.Context(), sources, Options{}, []string{"text"}))(t); got[0][0] != "café" {
		t.Errorf("the caption is %q", got)
	}
}
