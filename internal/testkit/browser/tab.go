package browser

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/modality-bias-eval/modbias/internal/testkit"
)

// Keys that have no character.
const (
	Enter  = "\uE007"
	Escape = "\uE00C"
	Left   = "\uE012"
	Right  = "\uE014"
)

// Tab is an open page. A step that fails ends its test.
type Tab struct {
	*testing.T
	Browser *Browser
	id      string
}

// Open shows an address in a new tab. Anything in the page's console fails the test.
func (b *Browser) Open(t *testing.T, address string) *Tab {
	p := &Tab{t, b, b.call(t, "browsingContext.create", object{"type": "tab"}).Get("context").Str}
	t.Cleanup(func() {
		p.do("browsingContext.close", object{})
		if logged := b.heard("log.entryAdded", p.id, "text"); logged != nil {
			t.Errorf("the console shows %q", logged)
		}
	})
	p.Resize(1000, 700)
	p.Go(address)
	return p
}

func (p *Tab) do(method string, params object) {
	p.Helper()
	params["context"] = p.id
	p.Browser.call(p.T, method, params)
}

// Go loads an address.
func (p *Tab) Go(address string) {
	p.do("browsingContext.navigate", object{"url": address, "wait": "complete"})
}

// Reload loads the page again.
func (p *Tab) Reload() { p.do("browsingContext.reload", object{"wait": "complete"}) }

// Back starts for the page before.
func (p *Tab) Back() { p.do("browsingContext.traverseHistory", object{"delta": -1}) }

// Raise brings the tab to the front.
func (p *Tab) Raise() { p.do("browsingContext.activate", object{}) }

// Resize sets the window's inner size.
func (p *Tab) Resize(width, height int) {
	p.do("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}})
}

// Requests lists the addresses that the tab has loaded.
func (p *Tab) Requests() []string {
	all := p.Browser.heard("network.beforeRequestSent", p.id, "request.url")
	return slices.DeleteFunc(all, func(address string) bool { return strings.HasPrefix(address, "data:") })
}

func (p *Tab) evaluate(expression string) (gjson.Result, error) {
	result, err := p.Browser.try("script.evaluate", object{"expression": expression, "target": object{"context": p.id}, "awaitPromise": false})
	return result.Get("result"), err
}

// Eval gives an expression's value as text.
func (p *Tab) Eval(expression string) string {
	p.Helper()
	return testkit.Must(p.evaluate("String(" + expression + ")"))(p).Get("value").Str
}

// Want checks an expression's value.
func (p *Tab) Want(expression string, want any) {
	p.Helper()
	if got := p.Eval(expression); got != fmt.Sprint(want) {
		p.Errorf("%s is %q, want %q", expression, got, fmt.Sprint(want))
	}
}

// Await goes on once an expression is true. It may fail meanwhile, as it does while one page gives way to another.
func (p *Tab) Await(expression string) {
	p.Helper()
	for end := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		result, err := p.evaluate("Boolean(" + expression + ")")
		if result.Get("value").Bool() {
			return
		}
		if time.Now().After(end) {
			p.Fatalf("%s never became true (%v)", expression, err)
		}
	}
}

// Shows checks that the parts are among the page's visible text.
func (p *Tab) Shows(parts ...string) {
	p.Helper()
	testkit.WantText(p, p.Eval("document.body.innerText"), parts...)
}

// element waits for the first that a selector matches.
func (p *Tab) element(selector string) object {
	p.Helper()
	query := fmt.Sprintf("document.querySelector(%q)", selector)
	p.Await(query)
	return object{"sharedId": testkit.Must(p.evaluate(query))(p).Get("sharedId").Str}
}

func (p *Tab) perform(device string, actions ...object) {
	p.Helper()
	p.do("input.performActions", object{"actions": []object{{"type": device, "id": device, "actions": actions}}})
	p.do("input.releaseActions", object{}) // or two clicks would be a double click
}

// Click clicks an element with the mouse.
func (p *Tab) Click(selector string) {
	p.Helper()
	target := object{"type": "element", "element": p.element(selector)}
	p.Eval(fmt.Sprintf("document.querySelector(%q).scrollIntoView({ block: 'center' })", selector))
	p.perform("pointer", object{"type": "pointerMove", "x": 0, "y": 0, "origin": target},
		object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

// Type presses keys, in whatever has the focus.
func (p *Tab) Type(keys string) {
	p.Helper()
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	p.perform("key", actions...)
}

// TypeInto gives an element the focus first.
func (p *Tab) TypeInto(selector, keys string) {
	p.Helper()
	p.Eval(fmt.Sprintf("document.querySelector(%q).focus()", selector))
	p.Type(keys)
}

// Choose gives a file to an input.
func (p *Tab) Choose(selector, path string) {
	p.Helper()
	p.do("input.setFiles", object{"element": p.element(selector), "files": []string{path}})
}

// SaveDownloadsIn names the folder for them.
func (p *Tab) SaveDownloadsIn(dir string) {
	p.Browser.call(p.T, "browser.setDownloadBehavior", object{"downloadBehavior": object{"type": "allowed", "destinationFolder": dir}})
}
