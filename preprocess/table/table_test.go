package table

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

var wanted = []string{"id", "text", "label"}

// read returns the wanted columns of each row, or its line and fault.
func read(path string) (rows [][]string, lines []int, err error) {
	t, err := Open(path, Hints{Known: wanted})
	if err != nil {
		return nil, nil, err
	}
	defer t.Close()
	err = t.Each(func(row Row) error {
		var cells []string
		for _, name := range wanted {
			column, err := t.Find(name)
			if err != nil || column < 0 {
				return fmt.Errorf("no column %s in %q: %w", name, t.Columns, err)
			}
			cells = append(cells, row.Cells[column])
		}
		if row.Fault != "" {
			cells = []string{"fault"}
		}
		rows = append(rows, cells)
		lines = append(lines, row.Line)
		return nil
	})
	return rows, lines, err
}

func readText(t testing.TB, content string) ([][]string, []int, error) {
	return read(kit.Write(t, t.TempDir(), "data", content))
}

func workbook(t testing.TB, sheets ...[][]any) string {
	book := excelize.NewFile()
	for s, rows := range sheets {
		name := fmt.Sprint("Sheet", s+1)
		kit.Must(book.NewSheet(name))(t)
		for r, row := range rows {
			kit.OK(t, book.SetSheetRow(name, fmt.Sprint("A", r+1), &row))
		}
	}
	return kit.Must(book.WriteToBuffer())(t).String()
}

func TestSavedFormsGiveTheSameRows(t *testing.T) {
	const clean = "id,text,label\n007,\"a \"\"café\"\",\nopen; late\",1\n578854927457349632,plain €,0\n"
	want := [][]string{{"007", "a \"café\",\nopen; late", "1"}, {"578854927457349632", "plain €", "0"}}
	const first, second = `{"id": "007", "text": "a \"café\",\nopen; late", "label": [1]}`, `{"label": 0, "x": [NaN, -Infinity], "id": 578854927457349632, "text": "plain €"}`
	encode := func(e encoding.Encoding, s string) string { return kit.Must(e.NewEncoder().String(s))(t) }
	with := func(separator string) string {
		return strings.NewReplacer("d,t", "d"+separator+"t", "t,l", "t"+separator+"l", "7,", "7"+separator, `",1`, `"`+separator+"1", "2,", "2"+separator, ",0", separator+"0").Replace(clean)
	}
	cells := [][]any{{"Posts, 2024"}, {}, {nil, " ID", "Text", "LABEL"}, {0, "007", want[0][1], 1}, {}, {1, want[1][0], want[1][1], 0, "a note"}}
	for name, content := range map[string]string{
		"clean":                clean,
		"byte order mark":      "\uFEFF" + clean,
		"UTF-16":               encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), with("\t")),
		"CRLF":                 strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                   strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end":     strings.TrimSuffix(clean, "\n"),
		"semicolons":           "sep=;\n" + with(";"),
		"title rows":           "Labelled posts, by id\nexported today,,\n\n" + clean,
		"empty rows":           strings.Replace(clean, ",1\n", ",1\n\n,,\n \n", 1) + ",,\n\n",
		"pandas' index":        strings.NewReplacer("id,", ",Unnamed: 0,id,", "007", "0,0,007", "\n57", "\n1,1,57").Replace(clean),
		"R's row names":        strings.NewReplacer("007", `"1",007`, "\n57", "\n\"2\",57").Replace(clean),
		"header's case":        strings.Replace(clean, "id,text,label", ` ID , "Text" ,LABEL `, 1),
		"trailing commas":      strings.NewReplacer(",1\n", ",1,,\n", ",0\n", ",0,\n").Replace(clean),
		"two files joined":     strings.Replace(clean, ",1\n", ",1\nid,text,label\n", 1),
		"JSON":                 "[\n" + first + ",\n" + second + "]",
		"JSON by column":       `{"id": ["007", 578854927457349632], "text": ["a \"café\",\nopen; late", "plain €"], "label": [1, 0]}`,
		"pandas' own JSON":     `{"id": {"0": "007", "7": 578854927457349632}, "label": {"7": 0, "0": 1}, "text": {"0": "a \"café\",\nopen; late", "7": "plain €"}}`,
		"JSON in a field":      `{"about": {"tags": [{}]}, "sizes": [1], "data": [` + first + "," + second + `], "n": 2}`,
		"JSON keyed by id":     `{"007": {"text": "a \"café\",\nopen; late", "label": 1}, "578854927457349632": {"label": 0, "text": "plain €"}}`,
		"gzip":                 kit.Gzip(t, clean),
		"gzip, two joined":     kit.Gzip(t, clean[:20]) + kit.Gzip(t, clean[20:]),
		"gzip of xlsx":         kit.Gzip(t, workbook(t, cells)),
		"zstd":                 string(kit.Must(zstd.NewWriter(nil))(t).EncodeAll([]byte("\uFEFF"+first+"\n"+second), nil)),
		"WebDataset":           kit.Tar(t, "./007.text", want[0][1], "./._007.text", "", "./007.json", `{"label": 1}`, want[1][0]+".json", `{"text": "plain €", "label": 0}`),
		"JSON in UTF-16":       encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "["+first+","+second+"]"),
		"JSON Lines":           "\uFEFF" + first + "\r\n\r\n" + second,
		"xlsx":                 workbook(t, cells),
		"xlsx, a second sheet": workbook(t, [][]any{{"About"}, {"text"}}, cells),
	} {
		if got, _, err := readText(t, content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestABadRowCostsOnlyItself(t *testing.T) {
	fault := []string{"fault"}
	for name, c := range map[string]struct {
		content string
		rows    [][]string
		lines   []int
	}{
		"fields":              {"id,text,label\n1,a, b,x\n2,a\n3,\"b\n\",x\n4,c,x\n", [][]string{fault, fault, {"3", "b\n", "x"}, {"4", "c", "x"}}, []int{2, 3, 4, 6}},
		"an open quote":       {"id,text,label\n1,\"a,x\n2,b,x\n", [][]string{{"1", `"a`, "x"}, {"2", "b", "x"}}, []int{2, 3}},
		"two stray marks":     {"id\ttext\tlabel\n1\t\"a\tx\n2\tb\tx\n3\t5\"\tx\n4\t6\"\tx\n", [][]string{{"1", `"a`, "x"}, {"2", "b", "x"}, {"3", `5"`, "x"}, {"4", `6"`, "x"}}, []int{2, 3, 4, 5}},
		"stray marks in CSV":  {"id,text,label\n1,\"a,x\n2,b,x\n3,c,x\n4,5\",x\n5,\"d,x\n", [][]string{{"1", `"a`, "x"}, {"2", "b", "x"}, {"3", "c", "x"}, {"4", `5"`, "x"}, {"5", `"d`, "x"}}, []int{2, 3, 4, 5, 6}},
		"standard CSV":        {"A \"title\nid,text,label\n1,\"a,x\n2,b,x\n3,c,x\n4,5\",x\n\n5\n", [][]string{{"1", "a,x\n2,b,x\n3,c,x\n4,5", "x"}, fault}, []int{3, 8}},
		"standard TSV":        {"id\ttext\tlabel\n1\t\"a\tx\n2\tb\"\tx\n", [][]string{{"1", "a\tx\n2\tb", "x"}}, []int{2}},
		"a long quoted field": {"id,text,label\n1,\"" + strings.Repeat("a,b,c\n", maxField/5) + "\",x\n", [][]string{fault}, []int{2}},
		"JSON keyed by id":    {"{\"a\": {\"text\": \"b\", \"label\": null},\n\"c\": 7,\n\"d\": {}}", [][]string{{"a", "b", ""}, fault, {"d", "", ""}}, []int{1, 2, 3}},
		"lines like rows":     {"id,text,label\n1,\"a, b\nc, d\",x\n", [][]string{{"1", "a, b\nc, d", "x"}}, []int{2}},
		"a NUL":               {"id,text,label\n1,fixed width\x00,x\n", [][]string{{"1", "fixed width\x00", "x"}}, []int{2}},
		"a long field":        {"id,text,label\n1," + strings.Repeat("a", maxField+1) + ",x\n2,b,x\n", [][]string{fault, {"2", "b", "x"}}, []int{2, 3}},
		"JSON Lines":          {"{\"id\":1,\"text\":\"NaN\",\"label\":NaN}\n{\"id\":\n[2]\n{\"id\":3}", [][]string{{"1", "NaN", ""}, fault, fault, {"3", "", ""}}, []int{1, 2, 3, 4}},
		"JSON":                {"[\n{\"id\":1,\n\"text\":null,\"label\":true},\n\n7]", [][]string{{"1", "", "true"}, fault}, []int{2, 5}},
	} {
		if rows, lines, err := readText(t, c.content); err != nil || !reflect.DeepEqual(rows, c.rows) || !slices.Equal(lines, c.lines) {
			t.Errorf("%s: got %.40q at lines %v, %v", name, rows, lines, err)
		}
	}
}

func TestUnreadableFilesAreExplained(t *testing.T) {
	const object = `{"id":1,"text":"a","label":0}`
	sheet := [][]any{{"id", "text", "label"}, {1, "a", 0}}
	shard := kit.Tar(t, "a.text", "a caption", "a.label", "a class")
	for _, c := range [][2]string{
		{"", "no header and no rows"},
		{"<!DOCTYPE html><html>", "a web page"},
		{"\x1f\x8b\x08\x00", "compressed"},
		{kit.Gzip(t, "id,text,label\n1,a,0\n")[:30], "compressed file is cut short"},
		{kit.Gzip(t, kit.Gzip(t, "id")), "compressed twice"},
		{kit.Gzip(t, "id,text,label\n"+strings.Repeat("a", maxLine+1)), "line 2 is longer than the limit"},
		{kit.Gzip(t, strings.Repeat("[", 1000)), "nests deeper"},
		{"BZh91AY", "unpack it first"},
		{"\x80\x04\x95\x00", "read_pickle"},
		{kit.Gzip(t, "\x80\x02}q"), "read_pickle"},
		{shard[:1024], "tar file is cut short"},
		{shard[:1540], "tar file is cut short"},
		{kit.Tar(t, "a.text", "", "b.text", "", "a.label", ""), `sample "a" do not lie together`},
		{arrowStreamMark + "cut short", "Arrow file is cut short"},
		{arrowFileMark + "cut short", "Arrow file is cut short"},
		{"\x89PNG\r\n\x1a\n\x00\x00", "not a table"},
		{"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
		{"id,text,Text,text,label\n1,2,3,4,5", `two columns are named "text"`},
		{"id,text,label\n" + strings.Repeat("a", maxLine+1), "line 2 is longer than the limit"},
		{"id,text,label" + strings.Repeat(",x", maxColumns) + "\n", "limit of 4096 columns"},
		{"[" + object + ",\n" + object[:9], "breaks off at line 2"},
		{"[" + object + ",\n" + object + "\n" + object + "]", "not valid at or after line 3"},
		{"[" + object + "]\n[" + object + "]", "goes on after its end"},
		{strings.Repeat("[", 1000), "nests deeper"},
		{`[{"id": "` + strings.Repeat("a", maxLine), "longer than the limit"},
		{"{\"id\": [1, 2],\n\"text\": [\"a\"]}", `orient="records"`},
		{"\xFF\xFE\x00\x00i\x00\x00\x00", "UTF-32"},
		{`{"train": [` + object + `], "test": [` + object + `]}`, "several lists"},
		{workbook(t, sheet)[:500], "not an xlsx workbook"},
		{workbook(t, sheet, sheet), "both look like the data"},
		{"PAR1 cut short", "Parquet file is cut short"},
	} {
		_, _, err := readText(t, c[0])
		kit.WantError(t, err, "data", c[1])
	}
	_, _, err := read(kit.Write(t, t.TempDir(), "data.json", "// exported\n[]"))
	kit.WantError(t, err, "line 1 does not start a JSON")
	_, _, err = read(kit.Write(t, t.TempDir(), "data.pkl", "(dp0\nVid\n"))
	kit.WantError(t, err, "read_pickle")
	huge := kit.Write(t, t.TempDir(), "huge.csv", "id")
	kit.OK(t, os.Truncate(huge, maxFile+1))
	_, _, err = read(huge)
	kit.WantError(t, err, "the limit is 8")
}

// What the standard library writes is read back, and so is what Rewrite makes of it.
func TestRoundTrip(t *testing.T) {
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("ab é\"',;\t\n{}\\N")), 0, 8, -1)
	kit.Property(t, func(r *rapid.T) {
		var want [][]string
		var objects []map[string]string
		for i := range rapid.IntRange(1, 6).Draw(r, "rows") {
			row := []string{fmt.Sprint("r", i), cell.Draw(r, "text"), rapid.SampledFrom([]string{"real", "fake"}).Draw(r, "label")}
			want = append(want, row)
			objects = append(objects, map[string]string{"id": row[0], "text": row[1], "label": row[2]})
		}
		var content bytes.Buffer
		switch form := rapid.SampledFrom([]rune(",;\t[{")).Draw(r, "form"); form {
		case '[':
			content.Write(kit.Must(json.MarshalIndent(objects, "", " "))(t))
		case '{':
			for _, object := range objects {
				kit.OK(t, json.NewEncoder(&content).Encode(object))
			}
		default:
			w := csv.NewWriter(&content)
			w.Comma = form
			w.UseCRLF = rapid.Bool().Draw(r, "CRLF")
			kit.OK(t, w.WriteAll(append([][]string{wanted}, want...)))
		}
		path := kit.Write(t, t.TempDir(), "data", content.Bytes())
		if got, _, err := read(path); err != nil || !reflect.DeepEqual(got, want) {
			r.Fatalf("%q is read as %q, %v", &content, got, err)
		}

		table := kit.Must(Open(path, Hints{Known: wanted}))(t)
		defer table.Close()
		var copied strings.Builder
		out := kit.Must(table.Rewrite(&copied, "label"))(t)
		kit.OK(t, table.Each(func(row Row) error { return out.Put(row, "new") }))
		kit.OK(t, out.Close())
		for _, row := range want {
			row[2] = "new"
		}
		if got, _, err := readText(t, copied.String()); err != nil || !reflect.DeepEqual(got, want) {
			r.Fatalf("the copy %q is read as %q, %v", &copied, got, err)
		}
	})
}

// Captions are built of whole lines that look like rows, since those are what the repairs could take them for.
func TestStandardCSVIsReadAsItWasWritten(t *testing.T) {
	kit.Property(t, func(r *rapid.T) {
		separator := rapid.SampledFrom([]string{",", ";", "\t", "|"}).Draw(r, "separator")
		piece := rapid.StringOfN(rapid.RuneFrom([]rune("ab é\"',;|\t")), 0, 3, -1)
		if rapid.Bool().Draw(r, "plain pieces") {
			piece = rapid.SampledFrom([]string{"", "a", `"`, "b c"})
		}
		columns := rapid.Permutation(wanted).Draw(r, "columns")
		at := slices.Index(columns, "text")
		written, want := [][]string{columns}, [][]string{}
		for i := range rapid.IntRange(1, 5).Draw(r, "rows") {
			var lines []string
			for range rapid.IntRange(1, 6).Draw(r, "lines") {
				lines = append(lines, strings.Join(rapid.SliceOfN(piece, 3, 3).Draw(r, "pieces"), separator))
			}
			// The row's other cells complete the first line and the last.
			pieces := strings.Split(strings.Join(lines, "\n"), separator)
			caption := strings.Join(pieces[at:len(pieces)-2+at], separator)
			cells := map[string]string{"id": fmt.Sprint("r", i), "text": caption, "label": "fake"}
			written = append(written, []string{cells[columns[0]], cells[columns[1]], cells[columns[2]]})
			want = append(want, []string{cells["id"], caption, "fake"})
		}
		var content strings.Builder
		w := csv.NewWriter(&content)
		w.Comma = rune(separator[0])
		w.UseCRLF = rapid.Bool().Draw(r, "CRLF")
		kit.OK(t, w.WriteAll(written))
		if got, _, err := readText(t, content.String()); err != nil || !reflect.DeepEqual(got, want) {
			r.Fatalf("%q is read as %q, %v", &content, got, err)
		}
	})
}

func TestTheLimitOnSizeAppliesAfterDecompression(t *testing.T) {
	const limit = 100
	for size, want := range map[int]error{limit: nil, limit + 1: errInflated} {
		if _, err := io.ReadAll(&inflated{r: bytes.NewReader(make([]byte, size)), left: limit}); !errors.Is(err, want) {
			t.Errorf("%d bytes give %v", size, err)
		}
	}
}

func TestIDsSurviveSpreadsheets(t *testing.T) {
	own := []string{"007", "7", "=1+1", "12.0"}
	ids := NewIDs(len(own), func(i int) string { return own[i] })
	ids.Skip("gone")
	ids.Skip("7")
	for id, want := range map[string]int{"007": 0, "7": 1, "7.0": 1, "'=1+1": 2, "=1+1": 2, "12": 3, "gone": SkippedID} {
		if got, found := ids.Find(id); !found || got != want {
			t.Errorf("%s is sample %d (found: %v), want %d", id, got, found, want)
		}
	}
	if _, found := ids.Find("07"); found {
		t.Error("07 was taken for another id")
	}
}

func TestPathFromHoldsThroughLinks(t *testing.T) {
	dir := t.TempDir()
	file := kit.Write(t, dir, "deep/er/=x.png", "picture")
	kit.OK(t, os.Symlink(filepath.Dir(file), filepath.Join(dir, "link")))
	for from, want := range map[string]string{"link": "./=x.png", "link/new": "../=x.png", "other": "../deep/er/=x.png"} {
		if got := PathFrom(filepath.Join(dir, from), file); got != want {
			t.Errorf("from %s: got %s, want %s", from, got, want)
		}
	}
}

// asText puts the decoding of charsets before a format.
func asText(start func(*Table, input, Hints) error) func(*Table, input, Hints) error {
	return func(t *Table, in input, hints Hints) error {
		return start(t, t.asUTF8(in, ""), hints)
	}
}

// fuzzFormat runs our own parsers without the guard that Open and Each put around them.
func fuzzFormat(f *testing.F, start func(*Table, input, Hints) error, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		table := &Table{}
		if err := start(table, inputOf(bytes.NewReader(content), int64(len(content))), Hints{Known: wanted}); err != nil {
			if slices.Contains(seeds, string(content)) {
				t.Fatalf("a seed is refused, and so tests nothing: %v", err)
			}
			return
		}
		out := kit.Must(table.Rewrite(io.Discard, "id"))(t)
		for row, err := table.next(); err == nil; row, err = table.next() {
			row = table.fitToColumns(row)
			if len(row.Cells) != len(table.Columns) || row.Line < 1 {
				t.Fatalf("row %+v under %q", row, table.Columns)
			}
			if row.Fault == "" && !blank(row.Cells) {
				kit.OK(t, out.Put(row, "x"))
			}
		}
	})
}

func FuzzDelimited(f *testing.F) {
	fuzzFormat(f, asText((*Table).startDelimited),
		"title\nid,text,label\r\n1,\"a\"\"\nb\",x\n2,\"c,x\n", "\xff\xfei\x00d\x00\t\x00", "id;text\n1;2;3\n4;5;6\n", "id\ttext\n1\t\"a\n2\tb\"\n")
}

func FuzzJSON(f *testing.F) {
	fuzzFormat(f, asText((*Table).startJSON), `{"a": {"text": "b"}, "c": {}}`, `[{"id": 1, "text": "a\n", "label": [NaN]}, 2]`, `{"a": {"b": []}, "data": [{"id": [[]]}]}`, "{\"id\":1}\n{\"id\":2}\n")
}

func FuzzWeibo(f *testing.F) {
	const post = "1|a|b|c|d|e|f|g|h|i|j|k|l|m|n\r\nhttp://example.com/a.jpg|null\ntext\n"
	fuzzFormat(f, asText((*Table).startWeibo), post+post, "\n"+post[:31]+post)
}

func FuzzWebDataset(f *testing.F) {
	fuzzFormat(f, (*Table).startWebDataset, kit.Tar(f, "a.jpg", "picture", "a.json", `{"id": [1], "x": NaN}`, "../b.txt", "text"))
}

func TestTextIsUTF8UnlessItsMarkOrTheUserSaysOtherwise(t *testing.T) {
	const clean = "id,text,label\n1,plain,x\n2,café,x\n"
	encode := func(e encoding.Encoding) string { return kit.Must(e.NewEncoder().String(clean))(t) }
	windows, unmarked := encode(charmap.Windows1252), encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))
	for _, c := range []struct{ content, named, want string }{
		{windows, "", "line 3 is not UTF-8; save the file as UTF-8, or name a manifest's charset, as in --encoding"},
		{"\uFEFF" + windows, "", "line 3 is not UTF-8"},
		{"id,text,label\n" + strings.Repeat("1,plain,x\n", 20_000) + "2,caf\xe9,x\n", "", "line 20002 is not UTF-8"},
		{"[" + strings.Repeat("{\"id\": 1},\n", 20_000) + "{\"text\": \"caf\xe9\"}]", "", "line 20001 is not UTF-8"},
		{windows, "windows-1252", "plain café"},
		{kit.Gzip(t, windows), "windows-1252", "plain café"},
		{windows, "utf-8", "plain " + badBytes},
		{"\uFEFF" + clean, "gbk", "plain café"},
		{unmarked, "utf-16le", "plain café"},
		{unmarked, "", "--encoding"},
	} {
		var got []string
		table, err := Open(kit.Write(t, t.TempDir(), "data", c.content), Hints{Known: wanted, Encoding: c.named})
		if err == nil {
			err = table.Each(func(row Row) error {
				got = append(got, cmp.Or(row.Fault, row.Cells[min(1, len(row.Cells)-1)]))
				return nil
			})
			table.Close()
		}
		if err != nil {
			got = []string{err.Error()}
		}
		kit.WantText(t, strings.Join(got, " "), c.want)
	}
}

// The cells are as pandas and NumPy print them.
func TestPythonsListsAndDictsAreRead(t *testing.T) {
	for cell, want := range map[string]string{
		`['a', "it's"]`:                         `["a","it's"]`,
		"['a'\n 'b']":                           `["a","b"]`,
		`(1, 2.5e-3, None, True,)`:              `[1,2.5e-3,null,true]`,
		`{'bytes': b'\x89P\n', 'path': 'é\\a'}`: `{"bytes":"iVAK","path":"é\\a"}`,
		`{'a': [{'b': ()}, {}], 'c': nan}`:      `{"a":[{"b":[]},{}],"c":null}`,
		`(0.5, 1.0]`:                            "",
		`[deleted]`:                             "",
		`(1) first, (2)`:                        "",
	} {
		if got := ParseNested(cell).Raw; got != want {
			t.Errorf("%s is read as %s, want %s", cell, got, want)
		}
	}
}
