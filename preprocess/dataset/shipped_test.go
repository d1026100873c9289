package dataset

import (
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// shipped is some files, and what reading them should give.
type shipped struct {
	data    string // the arguments, with spaces between
	options Options
	files   map[string]string
	want    string // as describe gives it, or a part of the error
	says    string // a part of the warnings or of a skipped row's detail
}

func (c shipped) check(t *testing.T) {
	layOut(t, c.files)
	set, err := Read(t.Context(), strings.Fields(c.data), c.options, Pairs, 0, nil)
	if part, refused := strings.CutPrefix(c.want, "error: "); refused {
		kit.WantError(t, err, part)
		return
	}
	kit.OK(t, err)
	if got := describe(set); got != c.want {
		t.Errorf("\n got %s\nwant %s", got, c.want)
	}
	said := set.Warnings()
	for _, skip := range set.Skipped {
		said = append(said, skip.Detail)
	}
	kit.WantText(t, strings.Join(said, "\n"), c.says)
}

func TestLabels(t *testing.T) {
	for _, c := range []struct{ labels, classes, want, says string }{
		{"0 1 -1 -1.0 - ?", "", "0 1", `1 rows have the class "?"`},
		{"real fake ? ?", "", "real fake", `2 rows have the class "?"`},
		{"0 1 -1 ?", "-1 0 1", "0 1 -1", ""},
		{"-1 1 ?", "", "-1 1", `"?"`},
		{"1e+00 0.000e+00 １ \u22121 #REF!", "", "1 0 1", `"#REF!"`},
		{"-1 +1", "", "-1 +1", ""},
		{"-1 -1", "", "", "unless --classes names it"},
		{"1 | -1", "", "1 -1", ""},
		{"0 1 | -1", "", "0 1", `"-1"`},
		{"EU NA NA", "", "eu", `2 rows have the class "NA"`},
		{"EU NA null", "EU NA", "eu na", `"null"`},
		{"1 0 TRUE False -1", "", "1 0 1 0", "true is read as 1"},
		{"0 | true", "", "0 1", "true is read as 1"},
		{"1 0 true false", "true", "1 1", ""},
		{"true false", "", "true false", ""},
		{"0 1 2 true", "", "0 1 2 true", ""},
	} {
		t.Run(c.labels, func(t *testing.T) {
			files, data := map[string]string{"a.png": ""}, []string{}
			for i, labels := range strings.Split(c.labels, "|") {
				data = append(data, fmt.Sprint(i, ".csv"))
				files[data[i]] = "image,text,label\n"
				for label := range strings.FieldsSeq(labels) {
					files[data[i]] += "a.png,cat," + label + "\n"
				}
			}
			layOut(t, files)
			set := kit.Must(Read(t.Context(), data, Options{Classes: strings.Fields(c.classes)}, Pairs, 0, nil))(t)
			var got []string
			for _, s := range set.Samples {
				got = append(got, s.Class)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("the classes are %q, want %s", got, c.want)
			}
			kit.WantText(t, fmt.Sprint(set.Warnings(), set.Skipped), c.says)
		})
	}
}

func TestShapesOfManifests(t *testing.T) {
	one := func(name, content string) map[string]string { return map[string]string{name: content, "a.png": ""} }
	gbk := kit.Must(simplifiedchinese.GBK.NewEncoder().String("image,text,label\na.png,猫,真\n"))(t)
	cyrillic := kit.Must(charmap.Windows1251.NewEncoder().String(`{"image": "a.png", "text": "кот", "label": 1}`))(t)
	const bare = "7,a.png,cat,real\n8,a.png,dog,fake\n"
	const quoted = "image\ttext\tlabel\na.png\t\"cat\treal\na.png\tdog\"\tfake\n"
	positions := Options{ImageColumn: "2", TextColumn: "3", ClassColumn: "4"}
	arrow := string(kit.Read(t, "testdata/datasets.arrow"))
	const state = `{"_data_files": [{"filename": "data-0.arrow"}]}`
	const post = weiboPost
	for name, c := range map[string]shipped{
		"GBK":                        {"d.csv", Options{Encoding: "GBK"}, one("d.csv", gbk+"a.png,\x81,x\n"), "0|真|a.png|猫; 3: row malformed", "not gbk; check --encoding"},
		"Windows-1251":               {"d.json", Options{Encoding: "cp1251"}, one("d.json", cyrillic), "0|1|a.png|кот", ""},
		"no encoding named":          {"d.json", Options{}, one("d.json", cyrillic), "error: line 1 is not UTF-8", ""},
		"a mark beats the flag":      {"d.csv", Options{Encoding: "gbk"}, one("d.csv", "\uFEFFimage,text,label\na.png,猫,1\n"), "0|1|a.png|猫", ""},
		"an unknown encoding":        {"d.csv", Options{Encoding: "klingon"}, one("d.csv", gbk), `error: --encoding "klingon" is not known`, ""},
		"a caption of NA":            {"d.csv", Options{}, one("d.csv", "image,text,label\na.png,NA,1\na.png,cat,1\n"), "1|1|a.png|cat; 2: caption missing", `have the caption "NA"`},
		"quoted lines":               {"d.tsv", Options{}, one("d.tsv", quoted), "0|fake|a.png|cat\treal\na.png\tdog", "line 2 begins a quoted field"},
		"stray marks":                {"d.tsv", Options{}, one("d.tsv", quoted+"b\t5\"\tx\n"), `0|real|a.png|"cat; 1|fake|a.png|dog"; 4: image missing`, "read as rows"},
		"no header":                  {"d.csv", Options{}, one("d.csv", bare), "error: d.csv seems to have no header", ""},
		"no header, by name":         {"d.csv", Options{TextColumn: "words"}, one("d.csv", bare), "error: d.csv seems to have no header", ""},
		"no header, by position":     {"d.csv", positions, one("d.csv", bare), "0|real|a.png|cat; 1|fake|a.png|dog", ""},
		"a header, by position":      {"d.csv", positions, one("d.csv", "id,image,words,y\n"+bare), "7|real|a.png|cat; 8|fake|a.png|dog", ""},
		"a header of numbers":        {"d.csv", Options{ImageColumn: "1", TextColumn: "2", ClassColumn: "3"}, one("d.csv", "0,1,2,3\n"+bare), "0|real|a.png|cat; 1|fake|a.png|dog", ""},
		"a position past the end":    {"d.csv", Options{ImageColumn: "2", TextColumn: "5"}, one("d.csv", bare), `error: no column "5" among 1, 2, 3, 4`, ""},
		"a class beats the column":   {"-1=d.csv", Options{}, one("d.csv", "image,text,label\na.png,cat,x\n"), "0|-1|a.png|cat", ""},
		"a path with an equals sign": {"x=d.csv", Options{}, one("x=d.csv", "image,text,label\na.png,cat,real\n"), "0|real|a.png|cat", ""},
		"no class":                   {"d.csv", Options{}, one("d.csv", "image,text\na.png,cat\n"), "error: CLASS=FILE", ""},
		"keys beside ids":            {"d.json", Options{}, one("d.json", `{"k": {"id": 1, "image": "a.png", "text": "cat", "label": 0}}`), "k|0|a.png|cat", ""},
		"Fakeddit's booleans": {
			"d.csv", Options{}, one("d.csv", "id,title,2_way_label\na,cat,FALSE\nb,dog,1\nc,cow,-1\n"), "a|fake|a.png|cat; 3: image missing; 4: class missing", "",
		},
		"a saved data set": {
			"ds", Options{}, map[string]string{"ds/test/state.json": state, "ds/test/data-0.arrow": arrow, "ds/test/cache-1.arrow": "stale"},
			"578854927457349632|fake|in data-0.arrow|a picture inside; 2: image missing; 3: image missing", "",
		},
		"a saved data set that lacks a file": {"ds", Options{}, one("ds/state.json", state), "error: data-0.arrow: there is no such file", ""},
		"Arrow, cut inside a batch":          {"d.arrow", Options{}, one("d.arrow", arrow[:len(arrow)-16]), "error: cut short", ""},
		"img2dataset's folder": {
			"out", Options{}, map[string]string{"out/00000.parquet": "PAR1", "out/00000.tar": kit.Tar(t, "k.0.png", picture(t, 1), "k.1.png", picture(t, 2), "k.cls", "1\n", "k.txt", "cat")},
			"k|1|in 00000.tar+in 00000.tar|cat", "",
		},
		"nothing leads out of a shard": {
			"d.tar", Options{}, one("d.tar", kit.Tar(t,
				"../k.png", picture(t, 1), "../k.json", `{"caption": "cat", "label": 1}`,
				"a.png", "-> a.png", "a.json", `{"caption": "dog", "label": 1, "image": "a.png"}`)),
			"../k|1|in d.tar|cat; 2: image missing", "",
		},
		"NewsCLIPpings alone": {"v.json", Options{}, one("v.json", `{"annotations": [{"id": 1, "image_id": 1, "falsified": false}]}`), "error: VisualNews's data.json, which was not found", ""},
		"Weibo's lost and added lines": {
			"rumor.txt", Options{}, one("rumor.txt", "1"+post+"http://h/a.png|null\ntwo\nlines\n2"+post+"no images\n3"+post+"http://h/a.png|null\n4"+post+"http://h/a.png|null\n5"+post),
			"1|rumor|a.png|two\nlines; 4|rumor|a.png|5" + strings.TrimSpace(post) + "; 5: row malformed; 7: caption missing", "",
		},
	} {
		t.Run(name, c.check)
	}
}

func TestImageCells(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(picture(t, 9)))
	large := base64.URLEncoding.EncodeToString([]byte(picture(t, 9) + strings.Repeat("\xFF", 1<<20)))
	for name, c := range map[string]struct {
		files string
		cells []string
		want  string // for each row its file, with + if it had several, or why it is skipped
	}{
		"another machine's paths": {
			"img/a.png img/b.png x/c.png y/c.png", []string{"/home/u/img/a.png", `D:\data\pictures\B.PNG`, "file:///u/y/c.png", "/u/z/gone.png"},
			"img/a.png img/b.png y/c.png missing",
		},
		"two files match equally": {"x/a.png y/a.png b.png", []string{"/u/img/a.png", "b.png"}, "ambiguous b.png"},
		"two paths match equally": {"a.png b.png", []string{"/u/real/a.png", "/u/fake/a.png", "b.png"}, "ambiguous ambiguous b.png"},
		"a folder here":           {"real/1.png fake/2.png", []string{"/u/fake/1.png", "/u/fake/2.png"}, "missing fake/2.png"},
		"a folder there":          {"real/1.png real/2.png", []string{"/u/fake/1.png", "/u/real/2.png"}, "missing real/2.png"},
		"another split":           {"test/x/1.png train/x/2.png", []string{"/u/train/x/1.png", "/u/train/x/2.png"}, "missing train/x/2.png"},
		"lists": {
			"a.png b.png", []string{"gone.png|b.png|a.png", "a.png; b.png", "gone, b", "gone.png b.png", `["gone.png", "b\u002epng"]`, "['a.png', 'b.png']", "['a.png']", "a.png|null", "[]", "/u/a.png|/u/b.png"},
			"b.png+a.png? a.png+b.png b.png? b.png? b.png? a.png+b.png a.png a.png missing a.png+b.png",
		},
		"names like lists":  {"a.png,b.png a.png 2.png [1].png", []string{"a.png,b.png", "flood, 2.png", "[1].png"}, "a.png,b.png missing [1].png"},
		"a converted photo": {"a.heic a.png", []string{"a"}, "a.png"},
		"URLs": {
			"i/r0.png i/é.png i/c.png i/d.png", []string{"https://h/x.jpg", "HTTP://h/w_1,h_2/%C3%A9.png?w=1#top", "https://h/gone.png, https://h/c.jpeg", "https://h/d", "https://h/gone.png"},
			"i/r0.png i/é.png i/c.png? i/d.png missing",
		},
		"URLs that end alike": {"r0.png 640.png a.png", []string{"http://h/x/640", "http://h/y/640", "http://h1/a.png", "http://h2/a.png?w=1"}, "r0.png ambiguous a.png a.png"},
		"by id or by URL":     {"r0.png a.png r1.png", []string{"http://h/a.png", "http://h/r1.png"}, "ambiguous r1.png"},
		"base64": {
			"a.png", []string{encoded, "data:image/png;base64," + encoded, "b'" + encoded + "'", encoded[:76] + "\n" + encoded[76:], `["` + encoded + `", "data:image/png;base64,` + large + `"]`, large},
			"embedded embedded embedded embedded embedded+embedded embedded",
		},
		"not base64": {"a.png", []string{"a.png", encoded[:40] + "!" + large[:900], "data:text/html;base64,PGh0bWw+", strings.Repeat("ab", 900)}, "a.png damaged page missing"},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"d.csv": "id,image,text,label\n"}
			for file := range strings.FieldsSeq(c.files) {
				files[file] = ""
			}
			for i, cell := range c.cells {
				files["d.csv"] += fmt.Sprintf("r%d,\"%s\",cat,real\n", i, strings.ReplaceAll(cell, `"`, `""`))
			}
			layOut(t, files)
			set := kit.Must(Read(t.Context(), []string{"d.csv"}, Options{}, Pairs, 0, nil))(t)
			got := make([]string, len(c.cells))
			for _, s := range set.Samples {
				got[s.Row] = shown(s.Image.Path)
				for _, img := range s.MoreImages {
					got[s.Row] += "+" + shown(img.Path)
				}
				if s.LacksImages {
					got[s.Row] += "?"
				}
			}
			for _, skip := range set.Skipped {
				got[slices.Index(got, "")] = skip.Reason[strings.LastIndex(skip.Reason, " ")+1:]
				if len(skip.Detail) > 400 {
					t.Errorf("a message holds a whole cell: %s", skip.Detail)
				}
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("\n got %s\nwant %s", strings.Join(got, " "), c.want)
			}
		})
	}
}

func TestShardsAndArrowFilesAreNotUnpacked(t *testing.T) {
	photo := kit.Read(t, "../pixels/testdata/small.jpg")
	layOut(t, map[string]string{
		"d.arrow": string(kit.Read(t, "testdata/datasets.arrow")),
		"d.tar":   kit.Tar(t, strings.Repeat("long/", 40)+"a.txt", "cat", strings.Repeat("long/", 40)+"a.jpg", string(photo)),
	})
	set := kit.Must(Read(t.Context(), []string{"d.arrow", "real=d.tar"}, Options{}, Survey, 0, nil))(t)
	for _, s := range set.Samples {
		if got := kit.Must(s.Image.Content())(t); !slices.Equal(got, photo) {
			t.Errorf("%s is not the picture", s.Image.Path)
		}
	}
	if cached := kit.Files(t, os.Getenv("MODBIAS_CACHE")); len(set.Samples) != 2 || cached != nil {
		t.Errorf("%d samples, and the cache holds %q", len(set.Samples), cached)
	}
}

func TestEarlierRunsKeepTheirRows(t *testing.T) {
	layOut(t, map[string]string{"a.png": "", "d.tsv": "image\ttext\tlabel\na.png\t\"cat\treal\na.png\tdog\"\tfake\na.png\tcow\tsatire\n"})
	sources := kit.Must(Read(t.Context(), []string{"d.tsv"}, Options{}, Pairs, 0, nil))(t).Sources
	for reader, want := range map[int]string{sources[0].Reader: "[[fake] [satire]]", 0: "[[real] [fake] [satire]]"} {
		sources[0].Reader = reader
		if got := fmt.Sprint(kit.Must(Values(t.Context(), sources, Options{}, []string{"label"}))(t)); got != want {
			t.Errorf("reader %d gives %s, want %s", reader, got, want)
		}
	}
}

func FuzzImageCell(f *testing.F) {
	for _, seed := range []string{`["a.png", 1, null]`, `['C:\\x\\a.png' "b"]`, "/u/x/a.png; /u/y/a.png", "https://h/%41.png?x, http://h/b#c|null", "data:image/png;base64,iVBORw0K"} {
		f.Add(seed)
	}
	files := []string{"root/a.png", "root/x/a.png", "root/x/y/b.png"}
	f.Fuzz(func(t *testing.T, cell string) {
		text := cellText(cell)
		inlineText(text)
		l := (&locator{claims: &claims{pending: []imageList{{cell: text}}}}).at("root")
		l.index = func() map[string][]string { return map[string][]string{"a": files[:2], "b": files[2:]} }
		for _, name := range imageNames(text, false) {
			if name == "" {
				t.Fatalf("%q lists an empty name", cell)
			}
			if file, problem := l.byEnd(name); problem == nil && stem(file) != stem(folded(name)) {
				t.Errorf("%s stands in for %q", file, name)
			}
			if file, problem := l.downloaded(name, ""); problem == nil && !slices.Contains(files, file) {
				t.Errorf("%q is found as %q", name, file)
			}
		}
	})
}
