package dataset

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/modality-bias-eval/modbias/internal/disk"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// picture is a PNG, whatever it will be called, that differs from any other by its width.
func picture(t testing.TB, width int) string {
	var out bytes.Buffer
	kit.OK(t, png.Encode(&out, image.NewGray(image.Rect(0, 0, width, 4))))
	return out.String()
}

// layOut writes files into a new working folder. An empty content stands for a picture.
func layOut(t *testing.T, files map[string]string) {
	t.Setenv("MODBIAS_CACHE", t.TempDir())
	t.Chdir(filepath.Dir(kit.Write(t, t.TempDir(), "work/.keep", "")))
	n := 0
	for name, content := range files {
		n++
		if content == "" {
			content = picture(t, n)
		}
		kit.Write(t, ".", name, content)
	}
}

// shown is an image's path without what differs from one run of a test to the next.
func shown(path string) string {
	if part, inside := disk.ParseSpan(path); inside {
		return "in " + filepath.Base(part.File)
	}
	if strings.HasPrefix(path, os.Getenv("MODBIAS_CACHE")) {
		return "embedded"
	}
	return path
}

func describe(s *Set) string {
	var lines []string
	for _, sample := range s.Samples {
		var images []string
		for _, img := range sample.Images() {
			images = append(images, shown(img.Path))
		}
		lines = append(lines, strings.Join([]string{sample.ID, sample.Class, strings.Join(images, "+"), sample.Text}, "|"))
	}
	for _, skip := range s.Skipped {
		lines = append(lines, fmt.Sprintf("%d: %s", skip.Line, skip.Reason))
	}
	return strings.Join(lines, "; ")
}

const weiboPost = "|u|a|b|t|true|0|0|0|1|0|0|0|0|web\n"

type benchmarkCase struct {
	data    string // the arguments, with spaces between
	options Options
	files   map[string]string
	want    string
}

func benchmarkCases(t *testing.T) map[string]benchmarkCase {
	const fakeddit = "\tclean_title\tid\ttitle\t2_way_label\t3_way_label\t6_way_label\n0\tcat\ta1\tCat!\t1\t0\t0\n1\tdog\t1e5\tDog!\t0.0\t2\t4\n"
	fakedditFiles := map[string]string{"splits/d.tsv": fakeddit, "public_image_set/a1.jpg": "", "public_image_set/1e5.jpg": ""}
	const mmfake = `[{"text": "cat", "image_path": "/real/0.png", "gt_answers": ["True"], "fake_cls": "original"},
		{"text": "dog", "image_path": "/fake/0.png", "gt_answers": "Fake", "fake_cls": "mismatch"}]`
	dgm4 := map[string]string{"DGM4/o/1.jpg": "", "DGM4/m/1.jpg": "", "DGM4/metadata/val.json": `[
		{"id": 1, "image": "DGM4/o/1.jpg", "text": "cat", "fake_cls": "orig", "fake_image_box": []},
		{"id": 1, "image": "DGM4/m/1.jpg", "text": "cat", "fake_cls": "face_swap", "fake_image_box": [1, 2]}]`}
	shard := kit.Tar(t, "00.jpg", picture(t, 1), "00.json", `{"key": "00", "label": "fake"}`, "00.txt", "cat",
		"01.json", `{"key": "01", "label": "real"}`, "01.png", picture(t, 2), "01.txt", "dog")
	var unlabelled strings.Builder
	kit.OK(t, parquet.Write(&unlabelled, []struct{ Image, Text string }{{"a.png", "cat"}}))
	book := excelize.NewFile()
	kit.OK(t, book.SetSheetRow("Sheet1", "A1", &[]any{"Image", "Caption", "Class"}))
	kit.OK(t, book.SetSheetRow("Sheet1", "A2", &[]any{"a.png", "=cat", true}))
	return map[string]benchmarkCase{
		"Fakeddit": {"splits/d.tsv", Options{}, fakedditFiles, "a1|true|public_image_set/a1.jpg|cat; 1e5|fake|public_image_set/1e5.jpg|dog"},
		"Fakeddit, six classes": {
			"splits/d.tsv", Options{ClassColumn: "6_way_label", TextColumn: "title", Classes: []string{"4"}}, fakedditFiles,
			"1e5|manipulated|public_image_set/1e5.jpg|Dog!; 2: class not chosen",
		},
		"MMFakeBench beside its folder": {
			"val.json", Options{}, map[string]string{"val.json": mmfake, "val/real/0.png": "", "val/fake/0.png": ""},
			"0|true|val/real/0.png|cat; 1|fake|val/fake/0.png|dog",
		},
		"MMFakeBench in source": {
			"val/source/val.json", Options{}, map[string]string{"val/source/val.json": mmfake, "val/real/0.png": ""},
			"0|true|val/real/0.png|cat; 2: image missing",
		},
		"VERITE": {
			"v.csv", Options{}, map[string]string{"v.csv": ",caption,image_path,label\n5,cat,images/t.jpg,TRUE\n6,dog,images\\t.jpg, Miscaptioned\n", "images/t.jpg": ""},
			"0|true|images/t.jpg|cat; 1|miscaptioned|images/t.jpg|dog",
		},
		"DGM4":               {"DGM4/metadata/val.json", Options{}, dgm4, "0|real|DGM4/o/1.jpg|cat; 1|fake|DGM4/m/1.jpg|cat"},
		"DGM4, fine classes": {"DGM4/metadata/val.json", Options{ClassColumn: "fake_cls"}, dgm4, "0|orig|DGM4/o/1.jpg|cat; 1|face_swap|DGM4/m/1.jpg|cat"},
		"MediaEval": {
			"t.txt", Options{}, map[string]string{"t.txt": "tweetId\ttweetText\timageId(s)\tlabel\n1\t\"cat\"\tx_1 \tfake\n2\t\"dog\tvideo,x_2\treal\n", "set/a/x_1.jpg": "", "set/b/x_2.PNG": ""},
			`1|fake|set/a/x_1.jpg|"cat"; 2|real|set/b/x_2.PNG|"dog`,
		},
		"image folder": {
			"hf", Options{}, map[string]string{
				"hf/test/metadata.jsonl": `{"file_name": "real/0.png", "orig_text": "cat"}`, "hf/test/real/0.png": "",
				"hf/train/metadata.jsonl": `{"file_name": "fake/0.png", "orig_text": "dog"}`, "hf/train/fake/0.png": "",
			},
			"0|real|hf/test/real/0.png|cat; 1|fake|hf/train/fake/0.png|dog",
		},
		"Parquet": {
			"d.parquet", Options{}, map[string]string{"d.parquet": string(kit.Read(t, "testdata/datasets.parquet")), "beside.png": ""},
			"578854927457349632|fake|embedded|a picture inside; 2|real|beside.png|a picture beside; 3: image missing",
		},
		"Arrow": {
			"d.arrow", Options{}, map[string]string{"d.arrow": string(kit.Read(t, "testdata/datasets.arrow")), "beside.png": ""},
			"578854927457349632|fake|in d.arrow|a picture inside; 2|real|beside.png|a picture beside; 3: image missing",
		},
		"Feather, compressed inside": {
			"d.feather", Options{}, map[string]string{"d.feather": string(kit.Read(t, "testdata/datasets.feather")), "beside.png": ""},
			"578854927457349632|fake|embedded|a picture inside; 2|real|beside.png|a picture beside; 3: image missing",
		},
		"WebDataset":             {"d.tar", Options{}, map[string]string{"d.tar": shard}, "00|fake|in d.tar|cat; 01|real|in d.tar|dog"},
		"WebDataset, compressed": {"d.tar.gz", Options{}, map[string]string{"d.tar.gz": kit.Gzip(t, shard)}, "00|fake|embedded|cat; 01|real|embedded|dog"},
		"a shard for each class": {
			"a=d.tar b=e.tar", Options{}, map[string]string{"d.tar": kit.Tar(t, "0.png", picture(t, 1), "0.txt", "cat"), "e.tar": kit.Tar(t, "1.png", picture(t, 2), "1.txt", "dog")},
			"0|a|in d.tar|cat; 1|b|in e.tar|dog",
		},
		"a file for each class": {
			"Fake=a.csv real=b.csv.gz", Options{}, map[string]string{"a.csv": "image,text\na.png,cat\n", "b.csv.gz": kit.Gzip(t, "image,text\nb.png,dog\n"), "a.png": "", "b.png": ""},
			"0|fake|a.png|cat; 1|real|b.png|dog",
		},
		"a Parquet file for a class": {"real=d.parquet", Options{}, map[string]string{"d.parquet": unlabelled.String(), "a.png": ""}, "0|real|a.png|cat"},
		"no header": {
			"d.csv", Options{ImageColumn: "1", TextColumn: "2", ClassColumn: "3"}, map[string]string{"d.csv": "a.png,cat,real\n", "a.png": ""}, "0|real|a.png|cat",
		},
		"JSON keyed by id": {"d.json", Options{}, map[string]string{"d.json": `{"k": {"image": "a.png", "text": "cat", "label": 1}}`, "a.png": ""}, "k|1|a.png|cat"},
		"base64": {
			"d.csv", Options{}, map[string]string{"d.csv": "image,text,label\n" + base64.StdEncoding.EncodeToString([]byte(picture(t, 1))) + ",cat,real\n"}, "0|real|embedded|cat",
		},
		"NewsCLIPpings": {
			"news_clippings/data/merged/val.json", Options{}, map[string]string{
				"news_clippings/data/merged/val.json": `{"annotations": [{"id": 1, "image_id": 1, "falsified": false},
					{"id": 1, "image_id": 2, "falsified": true}, {"id": 3, "image_id": 1, "falsified": true}]}`,
				"visual_news/origin/data.json": `[{"id": 2, "caption": "dog", "image_path": "./x/2.jpg"}, {"id": 1, "caption": "cat", "image_path": "./x/1.jpg"}]`,
				"visual_news/origin/x/1.jpg":   "", "visual_news/origin/x/2.jpg": "",
			},
			"0|real|visual_news/origin/x/1.jpg|cat; 1|fake|visual_news/origin/x/2.jpg|cat; 2: caption missing",
		},
		"Weibo": {
			".", Options{}, map[string]string{
				"tweets/test_rumor.txt": "1" + weiboPost + "http://h/gone.jpg|http://h/a.jpg|null\n猫, \"x\"\n", "rumor_images/a.jpg": "",
				"tweets/test_nonrumor.txt": "2" + weiboPost + "http://h/a.jpg|null\r\n狗", "nonrumor_images/a.jpg": "",
			},
			`2|nonrumor|nonrumor_images/a.jpg|狗; 1|rumor|rumor_images/a.jpg|猫, "x"`,
		},
		"xlsx": {"d.xlsx", Options{}, map[string]string{"d.xlsx": kit.Must(book.WriteToBuffer())(t).String(), "a.png": ""}, "0|true|a.png|=cat"},
		"column flags": {
			"d.csv", Options{Images: "far", IDColumn: "key", ImageColumn: "pic", TextColumn: "Head Line", ClassColumn: "y"},
			map[string]string{"d.csv": "key;pic;head_line;y\n007;12.0;cat;1,0\n", "far/12.jpeg": ""}, "007|1|far/12.jpeg|cat",
		},
	}
}

func TestBenchmarksAreRecognised(t *testing.T) {
	for name, c := range benchmarkCases(t) {
		t.Run(name, func(t *testing.T) {
			layOut(t, c.files)
			if got := describe(kit.Must(Read(t.Context(), strings.Fields(c.data), c.options, Pairs, 0, nil))(t)); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestCopiesReadTheSameFromAnywhere(t *testing.T) {
	for name, c := range benchmarkCases(t) {
		t.Run(name, func(t *testing.T) {
			layOut(t, c.files)
			set := kit.Must(Read(t.Context(), strings.Fields(c.data), c.options, Pairs, 0, nil))(t)
			keep := map[int]Chosen{}
			for _, s := range set.Samples {
				keep[s.Row] = Chosen{[]string{s.Image.Path}, s.Text}
			}
			source, options := set.Sources[0], c.options
			options.Images = ""
			format := strings.Replace(source.Format, table.WeiboFormat, "CSV", 1)
			for _, dir := range []string{filepath.Dir(source.Path), "else/where"} {
				path := filepath.Join(dir, "copy"+filepath.Ext(source.Path))
				kit.OK(t, Copy(t.Context(), set.Sources, c.options, keep, path))
				kit.OK(t, table.CompressAs(path, path))
				copied := kit.Must(Read(t.Context(), []string{path}, options, Pairs, 0, nil))(t)
				same := slices.EqualFunc(copied.Samples, set.Samples, func(a, b Sample) bool {
					return a.ID == b.ID && a.Class == b.Class && a.Text == b.Text && a.Image.Hash == b.Image.Hash
				})
				if got := copied.Sources[0]; !same || len(copied.Skipped) > 0 || got.Format != format || got.Benchmark != source.Benchmark {
					t.Errorf("%s is %s of %s: %s", path, got.Format, got.Benchmark, describe(copied))
				}
			}
		})
	}
}

func TestFaultyRowsAreListed(t *testing.T) {
	rows := [][2]string{
		{"ok,ok.jpg,cat,real", ""},
		{"a,absent.jpg,cat,fake", "image missing"},
		{"b,other/ok.jpg,cat,fake", "image missing"},
		{"c,,cat,fake", "image missing"},
		{"d,https://example.com/a.jpg,cat,fake", "image missing"},
		{"e,empty.jpg,cat,fake", "image empty"},
		{"f,cut.jpg,cat,fake", "image damaged"},
		{"g,page.jpg,cat,fake", "image is a web page"},
		{"h,pointer.jpg,cat,fake", "image is a git-lfs pointer"},
		{"i,twice,cat,fake", "image ambiguous"},
		{"j,ok.jpg, ,fake", "caption missing"},
		{"k,ok.jpg,NaN,fake", "caption missing"},
		{"l,ok.jpg,cat,", "class missing"},
		{",ok.jpg,cat,fake", "id missing"},
		{"ok,ok.jpg,dog,fake", "duplicate id"},
		{"m,ok.jpg,cat, dog,fake", "row malformed"},
		{"a,OK.JPG,cat,fake", ""}, // the first row with this id was skipped
	}
	manifest, want := "id,image,text,label\n", []string{"ok|real|ok.jpg|cat; a|fake|ok.jpg|cat"}
	for i, row := range rows {
		manifest += row[0] + "\n"
		if row[1] != "" {
			want = append(want, fmt.Sprintf("%d: %s", i+2, row[1]))
		}
	}
	layOut(t, map[string]string{
		"d.csv": manifest, "ok.jpg": "", "x/twice.jpg": "", "y/twice.png": "", "cut.jpg": picture(t, 50)[:45],
		"page.jpg": "<html>403</html>", "pointer.jpg": "version https://git-lfs.github.com/spec/v1",
	})
	kit.Write(t, ".", "empty.jpg", "")
	set := kit.Must(Read(t.Context(), []string{"d.csv"}, Options{}, Survey, 0, nil))(t)
	if got := describe(set); got != strings.Join(want, "; ") {
		t.Errorf("\n got %s\nwant %s", got, strings.Join(want, "; "))
	}
	kit.WantText(t, strings.Join(set.Warnings(), "\n"), "15 of 17 rows are skipped (image missing 4, ", "by class: fake 13", "fake from 93% to 50%", "--id-column none")

	_, err := Read(t.Context(), []string{"d.csv"}, Options{Strict: true}, Pairs, 0, nil)
	kit.WantError(t, err, "d.csv line 3: image missing (absent.jpg)", "--strict")
}

func TestUnusableManifestsAreExplained(t *testing.T) {
	many := "image,text,label\n"
	for i := range 2 * maxClasses {
		many += fmt.Sprintf("pics/a.png,cat,%d\n", i)
	}
	layOut(t, map[string]string{
		"meta/d.csv": "image,text,label\npics/a.png,cat,real\n", "my data/pics/a.png": "", "many.csv": many,
		"odd.csv": "id,headline,img,y\n1,cat,a.png,0\n", "bare.csv": "image,text,label\n",
	})
	for _, c := range []struct {
		data    string
		options Options
		want    string
	}{
		{"absent.csv", Options{}, "absent.csv: there is no such file"},
		{"meta", Options{}, "name the manifest itself, such as meta/d.csv"},
		{"odd.csv", Options{}, "odd.csv: no caption or class column among id, headline, img, y; name them with --text-column and --class-column"},
		{"odd.csv", Options{GroupColumn: "event"}, `no column "event" among id, headline, img, y; check --group-column`},
		{"bare.csv", Options{}, "a header and no rows"},
		{"many.csv", Options{}, "over 100 different values"},
		{"meta/d.csv", Options{Classes: []string{"fake"}}, `no class "fake" among real`},
		{"meta/d.csv", Options{}, "none of its images is under meta (line 2: pics/a.png); try --images 'my data'"},
		{"meta/d.csv", Options{Images: "meta"}, "try --images 'my data'"},
		{"meta/d.csv", Options{Images: "typo"}, "--images typo is not a folder; try --images 'my data'"},
	} {
		_, err := Read(t.Context(), []string{c.data}, c.options, Pairs, 0, nil)
		kit.WantError(t, err, c.want)
	}
}

func TestLimitDrawsUsableRowsBySeed(t *testing.T) {
	files := map[string]string{"d.csv": "image,text,label\n"}
	for i := range 60 {
		files["d.csv"] += fmt.Sprintf("%d.png,cat,real\n", i)
		if i%2 == 0 {
			files[fmt.Sprint(i, ".png")] = picture(t, 1)
		}
	}
	layOut(t, files)
	draw := func(seed int64) *Set {
		return kit.Must(Read(t.Context(), []string{"d.csv"}, Options{Limit: 10}, Pairs, seed, nil))(t)
	}
	set := draw(0)
	if len(set.Samples) != 10 || describe(set) != describe(draw(0)) || describe(set) == describe(draw(1)) ||
		!slices.IsSortedFunc(set.Samples, func(a, b Sample) int { return a.Line - b.Line }) {
		t.Errorf("drew %s", describe(set))
	}
	kit.WantText(t, strings.Join(set.Warnings(), "\n"), "10 files hold the same picture", "placeholder")
}
