package annotate

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"

	"github.com/modality-bias-eval/modbias/audit/internal/output"
)

// firstPage is the SHA-256 of the first release's page, without the line that holds its samples.
const firstPage = "c66784af24e9758f3b36c3c5838dd8e38ddc814bce70d20b32e25e648568e46a"

var taskLine = regexp.MustCompile(`(?m)^<script>const task = .*\n`)

// pageFile may replace itself, and the first release's page of the same samples, so that a command which made that one
// still succeeds. A page that someone has edited is neither.
func pageFile(path string, page []byte) output.File {
	file := output.Holding(path, page, " and shows something else")
	same := file.Ours
	file.Ours = func(path string) bool { return same(path) || isFirstPage(path, taskLine.Find(page)) }
	return file
}

func isFirstPage(path string, task []byte) bool {
	old, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	rest := bytes.Replace(old, task, nil, 1)
	return fmt.Sprintf("%x", sha256.Sum256(rest)) == firstPage
}
