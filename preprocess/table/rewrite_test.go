package table

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/xuri/excelize/v2"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

var imageHints = Hints{Known: []string{"id", "image"}}

// MODBIAS_PYTHON names a Python that has pyarrow and openpyxl. .ci/run sets it.
func TestCopiesKeepValuesTypesAndClassesInEveryFormat(t *testing.T) {
	if os.Getenv("MODBIAS_PYTHON") == "" {
		t.Skip("MODBIAS_PYTHON is not set")
	}
	dir := t.TempDir()
	python := func(step string) {
		if out, err := exec.Command(os.Getenv("MODBIAS_PYTHON"), "../../scripts/reference_tables.py", step, dir).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	python("write")
	for _, folder := range kit.Must(filepath.Glob(dir + "/*"))(t) {
		ending := filepath.Ext(folder)
		var split, weighted bytes.Buffer
		first := kit.Must(Open(folder+"/a"+ending, imageHints))(t)
		out, kept := kit.Must(first.Rewrite(&split, "image"))(t), 0
		for _, part := range []*Table{first, kit.Must(Open(folder+"/b"+ending, imageHints))(t)} {
			kit.OK(t, first.CheckJoin(part))
			i := -1
			kit.OK(t, part.Each(func(row Row) error {
				if i++; i%3 == 0 {
					return nil
				}
				kept++
				if ending == ".tar" { // its images are its own files
					return out.Put(row, "")
				}
				return out.Put(row, "moved/"+row.Cells[slices.Index(part.Columns, "image")])
			}))
			part.Close()
		}
		kit.OK(t, out.Close())
		again := kit.Must(Open(kit.Write(t, folder, "split"+ending, split.Bytes()), imageHints))(t)
		kit.OK(t, again.CopyWithNumbers(&weighted, "weight", slices.Repeat([]float64{0.5}, kept)))
		again.Close()
		kit.Write(t, folder, "copy"+ending, weighted.Bytes())
	}
	python("check")
}

// batchFile writes a table with the one column "label", whose values are given as JSON.
func batchFile(t *testing.T, ending string, kind arrow.DataType, values, classes string) string {
	metadata := arrow.MetadataFrom(map[string]string{"huggingface": `{"info": {"features": {"label": {"names": [` + classes + `]}}}}`})
	schema := arrow.NewSchema([]arrow.Field{{Name: "label", Type: kind, Nullable: true}}, &metadata)
	column, _, err := array.FromJSON(bounded, kind, bytes.NewBufferString(values))
	kit.OK(t, err)
	var content bytes.Buffer
	var out BatchWriter = ipc.NewWriter(&content, ipc.WithSchema(schema))
	if ending == ".parquet" {
		out = kit.Must(NewParquetWriter(&content, schema))(t)
	}
	kit.OK(t, out.Write(array.NewRecordBatch(schema, []arrow.Array{column}, -1)))
	kit.OK(t, out.Close())
	return kit.Write(t, t.TempDir(), "a"+ending, content.Bytes())
}

func allCells(path string) (cells []string, err error) {
	table, err := Open(path, imageHints)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	err = table.Each(func(row Row) error {
		cells = append(cells, row.Cells...)
		return nil
	})
	return cells, err
}

func TestFilesThatCannotBeJoinedAreRefusedByColumn(t *testing.T) {
	for _, ending := range []string{".arrow", ".parquet"} {
		open := func(kind arrow.DataType, classes string) *Table {
			table := kit.Must(Open(batchFile(t, ending, kind, "[1]", classes), Hints{}))(t)
			t.Cleanup(table.Close)
			return table
		}
		integers := arrow.PrimitiveTypes.Int64
		kit.WantError(t, open(integers, "").CheckJoin(open(arrow.PrimitiveTypes.Float64, "")), `"label" holds int64 in the first, and float64`)
		kit.WantError(t, open(integers, `"a", "b"`).CheckJoin(open(integers, `"a", "c"`)), `"label" has the classes [a, b]`)
	}
}

func TestTypedColumnsAreReadByTheirMeaning(t *testing.T) {
	for want, kind := range map[string]arrow.DataType{
		"18446744073709551615":  arrow.PrimitiveTypes.Uint64,
		"4294967295":            arrow.PrimitiveTypes.Uint32,
		"2020-02-29":            arrow.FixedWidthTypes.Date32,
		"2020-02-29T10:11:12Z":  arrow.FixedWidthTypes.Timestamp_ms,
		"0.696":                 &arrow.Decimal128Type{Precision: 9, Scale: 3},
		"12345678901234567.891": &arrow.Decimal128Type{Precision: 20, Scale: 3},
	} {
		for _, ending := range []string{".arrow", ".parquet"} {
			if got := kit.Must(allCells(batchFile(t, ending, kind, `["`+want+`"]`, "")))(t); !slices.Equal(got, []string{want}) {
				t.Errorf("%s in %s: got %q, want %s", kind, ending, got, want)
			}
		}
	}
}

func TestAnArrowStreamNeedsNoEndMarkAndNoBatchMayBeCut(t *testing.T) {
	whole := kit.Read(t, batchFile(t, ".arrow", arrow.PrimitiveTypes.Int64, "[1, 2]", ""))
	unmarked := len(whole) - len(arrowStreamEnd)
	for length := unmarked - 24; length <= len(whole); length++ {
		cells, err := allCells(kit.Write(t, t.TempDir(), "a.arrow", whole[:length]))
		if length != unmarked && length != len(whole) {
			kit.WantError(t, err, "cut short")
		} else if len(cells) != 2 || err != nil {
			t.Errorf("%d bytes give %q, %v", length, cells, err)
		}
	}
}

func TestWorkbooksAreReadByValue(t *testing.T) {
	cases := []struct {
		value        any
		format, want string
	}{
		{0.696, "0.00", "0.696"}, {0.25, "0%", "0.25"}, {1234567, "#,##0", "1234567"}, {123456789012001, "0.00E+00", "123456789012001"},
		{1e21, "General", "1000000000000000000000"}, {43890, "d/m/yy", "2020-02-29"}, {43890.5, "mmm", "2020-02-29 12:00:00"},
		{3, `0 "days"`, "3"}, {true, "General", "TRUE"}, {"007", "0.0", "007"}, {"1e3", "@", "1e3"},
	}
	for _, c := range cases {
		book := excelize.NewFile()
		kit.OK(t, book.SetSheetCol("Sheet1", "A1", &[]any{"id", c.value}))
		kit.OK(t, book.SetCellStyle("Sheet1", "A2", "A2", kit.Must(book.NewStyle(&excelize.Style{CustomNumFmt: &c.format}))(t)))
		path := filepath.Join(t.TempDir(), "a.xlsx")
		kit.OK(t, book.SaveAs(path))
		if got := kit.Must(allCells(path))(t); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%v shown as %s: got %q, want %s", c.value, c.format, got, c.want)
		}
	}
}
