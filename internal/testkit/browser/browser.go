// Package browser drives headless Chromium and Firefox for tests, by the W3C's WebDriver BiDi, which both speak.
package browser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/websocket"

	"github.com/modality-bias-eval/modbias/internal/testkit"
)

const (
	origin   = "http://localhost"
	patience = 2 * time.Minute
)

type object = map[string]any

// Browser is a running one. Its tabs share their storage.
type Browser struct {
	socket  *websocket.Conn
	replies chan gjson.Result
	calls   int

	mu     sync.Mutex
	events []gjson.Result
}

// Each runs a test in either browser. One that is not installed is skipped, unless MODBIAS_BROWSERS is set.
func Each(t *testing.T, test func(*testing.T, *Browser)) {
	t.Run("Chromium", func(t *testing.T) {
		flags := strings.Fields("--headless --disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync")
		if os.Geteuid() == 0 { // it does not start as root with its sandbox
			flags = append(flags, "--no-sandbox")
		}
		test(t, start(t, object{"goog:chromeOptions": object{"args": flags}}, "chromedriver", "--port=0", "--allowed-origins="+origin))
	})
	t.Run("Firefox", func(t *testing.T) {
		test(t, start(t, object{}, "firefox", "--headless", "--profile", t.TempDir(), "--remote-debugging-port=0", "--remote-allow-origins="+origin))
	})
}

func start(t *testing.T, capabilities object, program string, args ...string) *Browser {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("MODBIAS_BROWSERS") == "" {
		t.Skip(program, "is not on the PATH")
	}
	command := exec.Command(program, args...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output := testkit.Must(command.StdoutPipe())(t)
	command.Stderr = command.Stdout
	testkit.OK(t, command.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
	})

	b := &Browser{replies: make(chan gjson.Result, 1)}
	b.socket = testkit.Must(websocket.Dial("ws://127.0.0.1:"+portIn(t, output)+"/session", "", origin))(t)
	go b.listen()
	capabilities["unhandledPromptBehavior"] = "accept"
	b.call(t, "session.new", object{"capabilities": object{"alwaysMatch": capabilities}})
	t.Cleanup(func() { _, _ = b.try("browser.close", object{}) }) // so that it removes its files
	b.call(t, "session.subscribe", object{"events": []string{"log.entryAdded", "network.beforeRequestSent"}})
	return b
}

// portIn waits for a program to say where it listens.
func portIn(t *testing.T, output io.Reader) string {
	announcement := regexp.MustCompile(`(?:successfully on port |listening on ws://127.0.0.1:)(\d+)`)
	var said []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if match := announcement.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return match[1]
		}
		said = append(said, lines.Text())
	}
	t.Fatalf("the browser did not start: %q", said)
	return ""
}

func (b *Browser) listen() {
	defer close(b.replies)
	for in := json.NewDecoder(b.socket); ; {
		var raw json.RawMessage
		if in.Decode(&raw) != nil {
			return
		}
		message := gjson.ParseBytes(raw)
		if message.Get("type").Str != "event" {
			b.replies <- message
			continue
		}
		b.mu.Lock()
		b.events = append(b.events, message)
		b.mu.Unlock()
	}
}

func (b *Browser) try(method string, params object) (gjson.Result, error) {
	b.calls++
	if err := websocket.JSON.Send(b.socket, object{"id": b.calls, "method": method, "params": params}); err != nil {
		return gjson.Result{}, err
	}
	select {
	case reply := <-b.replies:
		if reply.Get("type").Str != "success" || reply.Get("result.type").Str == "exception" {
			return reply, fmt.Errorf("%s %v: %.600s", method, params, reply.Raw)
		}
		return reply.Get("result"), nil
	case <-time.After(patience):
		return gjson.Result{}, fmt.Errorf("%s %v: no reply", method, params)
	}
}

func (b *Browser) call(t *testing.T, method string, params object) gjson.Result {
	t.Helper()
	return testkit.Must(b.try(method, params))(t)
}

// heard gives a field of each event of one kind in a tab.
func (b *Browser) heard(method, tab, field string) (values []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, event := range b.events {
		params := event.Get("params")
		if event.Get("method").Str == method && (params.Get("context").Str == tab || params.Get("source.context").Str == tab) {
			values = append(values, params.Get(field).Str)
		}
	}
	return values
}
