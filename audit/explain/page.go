package explain

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models/features"
)

const (
	// mostOnPage bounds the page's size, since each sample brings several pictures.
	mostOnPage = 200
	// The longer side of a sample's own picture, and of those around it, in pixels.
	ownSide, otherSide = 420, 160
)

var (
	//go:embed page.html
	markup string

	page = template.Must(template.New("explain").Parse(markup))
)

// preparePage refuses a page that may not be written, and returns the run with the paths that its pictures have now.
func preparePage(ctx context.Context, r *run.Run, o Options) (*run.Run, error) {
	if len(o.IDs) > mostOnPage {
		return nil, fault.Usagef("a page holds at most %d samples, and %d were named; name fewer, or leave -o out", mostOnPage, len(o.IDs))
	}
	now, err := run.FollowForPictures(ctx, r, run.Hints{Data: o.Data, Images: o.Images})
	if err != nil {
		return nil, err
	}
	policy := output.Policy{Inputs: output.InputsOf(r, now.Run), Overwrite: o.Overwrite, WayOut: "name another file"}
	return now.Run, policy.Check(output.File{Path: o.Page, Ours: isPage, Otherwise: " and is not a page of explanations"})
}

// isPage knows an earlier page by its first two lines.
func isPage(path string) bool {
	lines := strings.SplitAfterN(markup, "\n", 3)
	want := []byte(lines[0] + lines[1])
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(want))
	_, err = io.ReadFull(file, start)
	return err == nil && bytes.Equal(start, want)
}

// shown is a sample's picture and caption on the page.
type shown struct {
	*run.Sample
	Why           string // it stands beside the one explained
	Picture       template.URL
	Width, Height int
	Pieces        []picture.Piece
}

type section struct {
	Own     shown
	Overlay picture.Overlay
	Seen    template.CSS
	Reasons []string
	Looks   []look
	Others  []shown
}

// look is one that the sample has, with other pictures that have it.
type look struct {
	run.Shortcut
	Pictures []shown
}

func looksOf(r *run.Run, s *run.Sample) (looks []look) {
	const examples = 5
	for _, shortcut := range r.Summary.Shortcuts {
		if shortcut.Modality != features.Image.String() || !slices.Contains(s.Shortcuts, shortcut.ID) {
			continue
		}
		l := look{Shortcut: shortcut}
		for i := range r.Samples {
			if other := &r.Samples[i]; other != s && len(l.Pictures) < examples && slices.Contains(shortcut.Examples, other.ID) {
				l.Pictures = append(l.Pictures, show(other, otherSide, ""))
			}
		}
		looks = append(looks, l)
	}
	return looks
}

func show(s *run.Sample, side int, why string) shown {
	out := shown{Sample: s, Why: why, Pieces: picture.Pieces(s.Text, s.Highlights)}
	jpeg, width, height, err := picture.Thumbnail(s, side)
	if err == nil {
		out.Picture = picture.DataURL("image/jpeg", jpeg)
		out.Width, out.Height = width, height
	}
	return out
}

func newSection(r *run.Run, s *subject, reasons []string) section {
	out := section{Own: show(s.Sample, ownSide, ""), Reasons: reasons, Looks: looksOf(r, s.Sample)}
	out.Seen = picture.Cropped(r.Info.Model.Crop, out.Own.Width, out.Own.Height)
	if s.flow != nil {
		out.Overlay = s.flow.Overlay
	}
	for _, other := range s.listedCopies() {
		out.Others = append(out.Others, show(other, otherSide, "A copy"))
	}
	for _, n := range s.alike {
		out.Others = append(out.Others, show(n.Sample, otherSide, [2]string{"Most alike picture", "Most alike caption"}[n.modality]))
	}
	return out
}

func writePage(ctx context.Context, r *run.Run, subjects []*subject, result *Result) (warnings []string, err error) {
	sections := make([]section, len(subjects))
	err = parallel.For(ctx, len(sections), func(k int) error {
		sections[k] = newSection(r, subjects[k], result.Samples[k].Reasons)
		return nil
	})
	if err != nil {
		return nil, err
	}
	lost := 0
	for _, s := range sections {
		for _, sample := range append(s.Others, s.Own) {
			if sample.Picture == "" {
				lost++
			}
		}
	}
	if lost > 0 {
		warnings = append(warnings, fmt.Sprintf("the page lacks %d pictures, which are gone or have changed; name their new place with --data or --images", lost))
	}
	return warnings, disk.Write(result.Page, func(w io.Writer) error { return page.Execute(w, sections) })
}
