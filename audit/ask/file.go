package ask

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/modality-bias-eval/modbias/audit/internal/predictions"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// request is one question about one row.
type request struct {
	sample    *dataset.Sample
	condition int
}

// answer is a row of the file.
type answer struct {
	choice        string    // empty for a refusal
	probabilities []float64 // may be nil
	reply         string
	failed        bool // the request was turned down, and will be sent again
}

// answers is the output file, which is also what a job resumes from. Each answer is added to it as it arrives.
type answers struct {
	path, model string
	*question
	all      []request // about every row of the data, in the file's order
	rows     map[request][]string
	appender *os.File // nil until the first new answer
}

// The columns that both kinds of file end in, counted from the end.
const (
	replyColumn = 4 - iota
	_
	_
	fingerprintColumn
)

func (a *answers) header() []string {
	header := []string{"id", "bias", "annotator"}
	if !a.ofBias {
		header = []string{"id", "condition", "answer"}
		for _, class := range a.choices {
			header = append(header, "p_"+class)
		}
	}
	return append(header, "reply", "model", "prompt", "request")
}

func (a *answers) cells(r request, given answer) []string {
	row := []string{r.sample.ID, given.choice, a.model}
	if !a.ofBias {
		row = append([]string{r.sample.ID, predictions.Conditions[r.condition], given.choice}, make([]string, len(a.choices))...)
		for k, p := range given.probabilities {
			row[3+k] = strconv.FormatFloat(p, 'g', 7, 64)
		}
	}
	fingerprint := ""
	if !given.failed {
		fingerprint = a.fingerprint(a.model, r.sample, r.condition)
	}
	return append(row, safe.Line(given.reply), a.model, safe.Line(a.prompt), fingerprint)
}

// answered is false for a request that has not been sent, or was turned down.
func (a *answers) answered(r request) bool {
	row := a.rows[r]
	return row != nil && row[len(row)-fingerprintColumn] != ""
}

// resume takes up the file at the path if all of its rows answer this job's requests, and says whether they do.
func (a *answers) resume(path string) bool {
	content, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	whole := content[:bytes.LastIndexByte(content, '\n')+1] // a full disk or a power cut can leave half of a row
	rows, err := csv.NewReader(bytes.NewReader(whole)).ReadAll()
	if err != nil || len(rows) == 0 || !slices.Equal(rows[0], a.header()) {
		return false
	}
	byID := map[string][]request{}
	for _, r := range a.all {
		byID[r.sample.ID] = append(byID[r.sample.ID], r)
	}
	found := map[request][]string{}
	for _, row := range rows[1:] {
		for k := range row {
			row[k] = safe.Uncell(row[k])
		}
		fingerprint, ofID := row[len(row)-fingerprintColumn], byID[row[0]]
		at := slices.IndexFunc(ofID, func(r request) bool { return a.ofBias || row[1] == predictions.Conditions[r.condition] })
		if at < 0 || fingerprint != "" && fingerprint != a.fingerprint(a.model, ofID[at].sample, ofID[at].condition) {
			return false
		}
		found[ofID[at]] = row
	}
	a.rows = found
	return true
}

// add stores an answer. Nothing is written before the first that the server has given, so a wrong address costs no file.
func (a *answers) add(r request, given answer) (err error) {
	row := a.cells(r, given)
	a.rows[r] = row
	switch {
	case given.failed:
		return nil
	case a.appender == nil:
		if err := a.save(); err != nil {
			return err
		}
		a.appender, err = os.OpenFile(a.path, os.O_WRONLY|os.O_APPEND, 0)
	default:
		err = table.WriteCSV(a.appender, row, 0, nil)
	}
	if err != nil {
		return disk.Explain(a.path, err)
	}
	return nil
}

// save writes the file afresh, in the data's order.
func (a *answers) save() error {
	present := slices.DeleteFunc(slices.Clone(a.all), func(r request) bool { return a.rows[r] == nil })
	return disk.Write(a.path, func(w io.Writer) error {
		return table.WriteCSV(w, a.header(), len(present), func(i int) []string { return a.rows[present[i]] })
	})
}

// close puts the rows in order, if the file is this job's.
func (a *answers) close() error {
	if a.appender != nil {
		if err := a.appender.Close(); err != nil {
			return disk.Explain(a.path, err)
		}
	}
	if !slices.ContainsFunc(a.all, a.answered) {
		return nil
	}
	return a.save()
}

// count describes the file's rows.
func (a *answers) count(result *Result) {
	example := ""
	for _, r := range a.all {
		row := a.rows[r]
		if row == nil {
			continue
		}
		result.Answers++
		choice := row[2]
		if a.ofBias {
			choice = row[1]
		} else if row[3] != "" {
			result.WithProbabilities++
		}
		if choice == "" {
			result.Refused++
			example = row[len(row)-replyColumn]
		}
	}
	if result.Refused > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%d of %d replies name none of the choices, as in %s, and count as refusals; --prompt or --max-tokens may help",
			result.Refused, result.Answers, safe.Short(example)))
	}
}
