package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/modality-bias-eval/modbias/audit"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

const markup = `</script><img src=x onerror="alert(1)"><b>bold</b> & {{.}}`

// tab is a page in headless Chromium.
type tab struct {
	*testing.T
	ctx context.Context

	mu       sync.Mutex
	requests []string
}

// openPage fails the test on any error in the page's console.
func openPage(t *testing.T, path string) *tab {
	binary, err := exec.LookPath("chromium")
	if named := os.Getenv("MODBIAS_CHROMIUM"); named != "" {
		binary = named
	} else if err != nil {
		t.Skip("chromium is not on the PATH, and MODBIAS_CHROMIUM is not set")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(binary), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	p := &tab{T: t}
	p.ctx, stop = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("the page threw %v", e.ExceptionDetails)
		case *runtime.EventConsoleAPICalled:
			t.Errorf("the page wrote to the console (%s)", e.Type)
		case *log.EventEntryAdded:
			t.Errorf("the console shows: %s", e.Entry.Text)
		case *network.EventRequestWillBeSent:
			p.mu.Lock()
			defer p.mu.Unlock()
			if !strings.HasPrefix(e.Request.URL, "data:") {
				p.requests = append(p.requests, e.Request.URL)
			}
		}
	}))
	t.Cleanup(stop)
	p.do(chromedp.Navigate((&url.URL{Scheme: "file", Path: kit.Must(filepath.Abs(path))(t)}).String()))
	return p
}

func (p *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	kit.OK(p, chromedp.Do(p.ctx, actions...))
}

func (p *tab) eval(expression string) string {
	p.Helper()
	return kit.Must(chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")")))(p)
}

func (p *tab) want(expression string, want any) {
	p.Helper()
	if got := p.eval(expression); got != fmt.Sprint(want) {
		p.Errorf("%s is %q, want %q", expression, got, fmt.Sprint(want))
	}
}

func (p *tab) loaded() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

func hostileRun(t *testing.T) {
	workspace(t, 120)
	replant(t, "--quiet-cues word,tint --quiet-rate 0.2")
	editData(t, func(i int, row []string) {
		row[0], row[2], row[4] = fmt.Sprintf(`=HYPERLINK("<i>",%d)`, i), markup+" "+row[2], markup
	})
	succeed(t, analyze+"-o run --by cue")
}

func TestAnnotatingFromTheKeyboard(t *testing.T) {
	hostileRun(t)
	succeed(t, "annotate run -n 5 -o page")
	succeed(t, "relabel run -o other --rule paper")
	succeed(t, "annotate other -n 5 -o same")
	sameFile(t, "page/index.html", "same/index.html") // so it holds nothing of the labels
	fail(t, failed, "annotate run -n 6 -o page", "--overwrite")

	p := openPage(t, "page/index.html")
	p.do(chromedp.KeyEvent("Rater 1d"+kb.Enter), chromedp.KeyEvent("132"+kb.ArrowLeft+"4"))
	p.want("document.querySelector('#text').textContent.startsWith(`"+markup+"`) && document.images.length", 1)
	p.do(chromedp.Reload())
	kit.Must(chromedp.Run(p.ctx, chromedp.Poll[bool]("document.images[0].naturalWidth > 0")))(t)
	p.want("document.querySelector('#position').textContent", "Sample 4 of 5")

	downloads := t.TempDir()
	kit.Must(chromedp.Call(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: downloads}))(t)
	p.do(chromedp.KeyEvent("21d"))
	gold := filepath.Join(downloads, "gold-Rater-1d.csv")
	for !matches(gold) {
		p.do(chromedp.Sleep(20 * time.Millisecond))
	}
	var answers []string
	for _, row := range readCSV(t, gold)[1:] {
		answers = append(answers, row[0][:2]+row[1])
	}
	if want := []string{"'=UI", "'=UT", "'=cannot tell", "'=MB", "'=UI"}; !slices.Equal(answers, want) {
		t.Errorf("the download holds %q, want %q", answers, want)
	}
	// The page shows the samples that --sample picks.
	succeed(t, analyze+"-o sampled --sample 5 --features run/features")
	if e := result[audit.Evaluation](t, "evaluate sampled --gold "+gold); e.N != 4 || e.CannotTell != 1 || e.GoldShare["UI"] != 0.5 {
		t.Errorf("evaluate gives %+v", e)
	}
	for _, address := range p.loaded() {
		if !strings.HasPrefix(address, "file:") {
			t.Errorf("the page asked for %s", address)
		}
	}
}

func TestReportFiltersAndKeepsTextAsText(t *testing.T) {
	hostileRun(t)
	p := openPage(t, "run/report.html")
	const cards = "[...document.querySelectorAll('article')]"
	const visible = cards + ".filter(c => c.offsetHeight > 0)"
	p.want("document.querySelectorAll('img[src=x], .caption b, td b, td i:not([class]), .id i').length", 0)
	p.want(cards+".every(c => c.querySelector('.caption').textContent.startsWith(`"+markup+"`))", true)
	p.want(cards+".every(c => c.querySelector('img').naturalWidth > 0 && c.querySelector('.heat').naturalWidth == 4 && c.querySelector('.core'))", true)

	all := p.eval(visible + ".length")
	p.do(chromedp.SendKeys("#shelf", "UT"), chromedp.SendKeys("#class", "fake"))
	p.want("[...new Set("+visible+".map(c => c.querySelector('.tags').innerText))]", "UT · fake")
	p.do(chromedp.SendKeys("#search", "no such words"))
	p.want("document.querySelector('#shown').textContent", "0 of "+all+" shown")
	p.do(chromedp.Click("#flow"))
	p.want("getComputedStyle(document.querySelector('.heat')).display", "none")

	p.do(chromedp.EmulateViewport(360, 700))
	p.want("document.documentElement.scrollWidth <= innerWidth", true)
	if got := p.loaded(); len(got) != 1 {
		t.Errorf("the page made the requests %q", got)
	}
}
