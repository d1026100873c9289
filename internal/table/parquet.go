package table

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
)

// Parquet stores each part of a nested field apart, as a leaf. A leaf says which column of the table its values go to.
type leaf struct {
	column   int // -1 for a leaf that is not read
	embedded bool
}

// startParquet makes a column of each top-level field. An image of Hugging Face's, a struct of bytes and path,
// gives its path as the cell and its bytes as embedded content.
func (t *Table) startParquet(in input, _ Hints) error {
	in, err := t.seekable(in)
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(in.file, in.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damaged("Parquet", err)
	}
	columns, leaves := parquetColumns(file.Schema())
	if err := t.setColumns(columns); err != nil {
		return err
	}
	t.Format = "Parquet"
	features, _ := file.Lookup("huggingface")
	t.Names = classLabels(features, columns)
	t.Family = "Parquet"
	t.rewrite = rewriteParquet(file, columns, leaves)

	reader := parquet.NewReader(file)
	rows := make([]parquet.Row, 1)
	line := 0
	t.next = func() (Row, error) {
		switch n, err := reader.ReadRows(rows); {
		case n == 0 && errors.Is(err, io.EOF) && int64(line) == file.NumRows():
			return Row{}, io.EOF
		case n == 0:
			return Row{}, damaged("Parquet", err)
		}
		line++
		row := Row{Line: line, Cells: make([]string, len(columns)), values: rows[0]}
		for _, value := range rows[0] {
			switch l := leaves[value.Column()]; {
			case l.column < 0 || value.IsNull():
			case l.embedded, value.Kind() == parquet.ByteArray && !utf8.Valid(value.ByteArray()): // a column of plain bytes
				row.embed(l.column, Embedded{Content: value.ByteArray()})
			case value.RepetitionLevel() > 0:
				row.Cells[l.column] += ", " + valueText(value)
			default:
				row.Cells[l.column] = valueText(value)
			}
		}
		return row, nil
	}
	return nil
}

func parquetColumns(schema *parquet.Schema) (columns []string, leaves []leaf) {
	for _, path := range schema.Columns() {
		if !slices.Contains(columns, path[0]) {
			columns = append(columns, path[0])
		}
		l := leaf{column: slices.Index(columns, path[0])}
		switch strings.Join(path[1:], ".") {
		case "bytes", "list.element.bytes", "list.item.bytes":
			l.embedded = true
		case "", "path", "list.element", "list.item", "list.element.path", "list.item.path":
		default:
			l.column = -1
		}
		leaves = append(leaves, l)
	}
	return columns, leaves
}

func valueText(v parquet.Value) string {
	if v.Kind() == parquet.Double { // String rounds these to float32
		return strconv.FormatFloat(v.Double(), 'f', -1, 64)
	}
	return strings.Clone(v.String())
}

// classLabels reads the names that Hugging Face's datasets library stores for its ClassLabel columns.
func classLabels(features string, columns []string) map[int][]string {
	var metadata struct {
		Info struct{ Features map[string]json.RawMessage }
	}
	_ = json.Unmarshal([]byte(features), &metadata) // without names, classes keep their numbers
	names := map[int][]string{}
	for i, column := range columns {
		var feature struct{ Names []string }
		if json.Unmarshal(metadata.Info.Features[column], &feature) == nil {
			names[i] = feature.Names
		}
	}
	return names
}
