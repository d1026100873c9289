package main

import (
	"fmt"
	"net/url"
	"path/filepath"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/internal/testkit/browser"
)

const markup = `</script><img src=x onerror="alert(1)"><b>bold</b> & {{.}}`

// tab has the steps that are particular to our pages.
type tab struct{ *browser.Tab }

func openPage(t *testing.T, b *browser.Browser, path string) *tab {
	return &tab{b.Open(t, fileURL(t, path))}
}

func fileURL(t *testing.T, path string) string {
	return (&url.URL{Scheme: "file", Path: kit.Must(filepath.Abs(path))(t)}).String()
}

func hostileRun(t *testing.T) {
	workspace(t, 120)
	replant(t, "--quiet-cues word,tint --quiet-rate 0.2")
	editData(t, func(i int, row []string) {
		row[0], row[2], row[4] = fmt.Sprintf(`=HYPERLINK("<i>",%d)`, i), markup+" "+row[2], markup
		if i < 3 { // these are flagged
			row[1] += "|gone.png"
		}
	})
	succeed(t, analyze+"-o run --by cue")
}
