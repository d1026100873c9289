package table

import (
	"bytes"
	"slices"
	"strconv"
	"testing"

	"github.com/xuri/excelize/v2"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestEveryFormatCanGainAColumnOfNumbers(t *testing.T) {
	book := excelize.NewFile()
	for i, row := range [][]string{{"id", "text"}, {"1", "one"}, {"2", "two"}, {"3", "three"}} {
		kit.OK(t, book.SetSheetRow(book.GetSheetName(0), "A"+strconv.Itoa(i+1), &row))
	}
	numbers := []float64{0.5, 1, 1.25}
	cells := func(path string) (rows [][]string, copied []byte, names map[int][]string) {
		open := func() *Table { return kit.Must(Open(path, Hints{Known: []string{"id", "text"}}))(t) }
		table, again := open(), open()
		defer table.Close()
		defer again.Close()
		rows = [][]string{table.Columns}
		kit.OK(t, table.Each(func(row Row) error {
			rows = append(rows, append([]string{strconv.Itoa(len(row.Embedded))}, row.Cells...))
			return nil
		}))
		var out bytes.Buffer
		kit.OK(t, again.CopyWithNumbers(&out, "n"+strconv.Itoa(len(table.Columns)), numbers))
		return rows, out.Bytes(), table.Names
	}
	for name, content := range map[string]string{
		"a.tsv":     "id\ttext\n1\t\"a\tb\"\n2\t\n3\tc\n",
		"a.json":    `{"rows": [{"id": 1, "text": "a"}, {"id": 2}, {"text": "}", "id": 3}]}`,
		"a.jsonl":   "{\"id\": 1, \"text\": \"a\"}\n{\"id\": 2}\n{\"id\": 3}\n",
		"a.xlsx":    kit.Must(book.WriteToBuffer())(t).String(),
		"a.arrow":   string(kit.Read(t, "../dataset/testdata/datasets.arrow")),
		"a.parquet": string(kit.Read(t, "../dataset/testdata/datasets.parquet")),
	} {
		before, copied, names := cells(kit.Write(t, t.TempDir(), name, content))
		after, _, namesAfter := cells(kit.Write(t, t.TempDir(), name, copied))
		for i, row := range after {
			last := len(row) - 1
			number, _ := strconv.ParseFloat(row[last], 64)
			if !slices.Equal(row[:last], before[i]) || i > 0 && number != numbers[i-1] {
				t.Errorf("%s: %q has become %q", name, before[i], row)
			}
		}
		if len(after) != 4 || !slices.Equal(names[3], namesAfter[3]) {
			t.Errorf("%s: there are %d rows, and the classes' names are %v", name, len(after)-1, namesAfter)
		}
		if name == "a.jsonl" {
			kit.WantText(t, string(copied), `{"id": 2, "n2": 1.000000}`)
		}
	}
}
