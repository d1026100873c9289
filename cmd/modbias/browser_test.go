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

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

const markup = `</script><img src=x onerror="alert(1)"><b>bold</b> & {{.}}`

// tab is a page in headless Chromium.
type tab struct {
	*testing.T
	ctx     context.Context
	browser headless

	mu       sync.Mutex
	requests []string
}

// openPage shows a file in a browser of its own.
func openPage(t *testing.T, path string) *tab { return newBrowser(t).open(t, fileURL(t, path)) }

func fileURL(t *testing.T, path string) string {
	return (&url.URL{Scheme: "file", Path: kit.Must(filepath.Abs(path))(t)}).String()
}

// headless is a running Chromium. Its tabs share their storage.
type headless struct{ ctx context.Context }

func newBrowser(t *testing.T) headless {
	binary, err := exec.LookPath("chromium")
	if named := os.Getenv("MODBIAS_CHROMIUM"); named != "" {
		binary = named
	} else if err != nil {
		t.Skip("chromium is not on the PATH, and MODBIAS_CHROMIUM is not set")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(binary), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	kit.OK(t, chromedp.Do(ctx))
	return headless{ctx}
}

// open fails the test on any error in the page's console.
func (b headless) open(t *testing.T, address string) *tab {
	p := &tab{T: t, browser: b}
	var stop context.CancelFunc
	p.ctx, stop = chromedp.NewContext(b.ctx, chromedp.WithListener(func(event any) {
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
	p.do(chromedp.Navigate(address))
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

// await goes on once an expression is true. It does not use chromedp.Poll, which asks the page that chromedp last
// heard of, and just after a navigation that page may be gone.
func (p *tab) await(expression string) {
	p.Helper()
	for end := time.Now().Add(30 * time.Second); p.eval("Boolean("+expression+")") != "true"; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			p.Fatalf("%s never became true", expression)
		}
	}
}

// shows checks that the parts are among the page's visible text.
func (p *tab) shows(parts ...string) {
	p.Helper()
	kit.WantText(p, p.eval("document.body.innerText"), parts...)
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
		if i < 3 { // these are flagged
			row[1] += "|gone.png"
		}
	})
	succeed(t, analyze+"-o run --by cue")
}
