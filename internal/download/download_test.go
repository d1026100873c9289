package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modality-bias-eval/modbias/internal/disk"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

var content = bytes.Repeat([]byte("0123456789"), 100_000)

func file(address string) File {
	return File{Name: "weights", URL: address, Digest: fmt.Sprintf("%x", sha256.Sum256(content))}
}

// TestMain lets the test binary be another process that downloads.
func TestMain(m *testing.M) {
	FirstPause = time.Millisecond
	if address, path, ok := strings.Cut(os.Getenv("MODBIAS_TEST_DOWNLOAD"), " "); ok {
		if err := file(address).Save(context.Background(), path, nil); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func process(t *testing.T, address, path string, env ...string) *exec.Cmd {
	c := exec.CommandContext(t.Context(), kit.Must(os.Executable())(t))
	c.Env = append([]string{"MODBIAS_TEST_DOWNLOAD=" + address + " " + path}, env...)
	return c
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func whole(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

func wantOnly(t *testing.T, path string) {
	t.Helper()
	if left := kit.Files(t, filepath.Dir(path)); !slices.Equal(left, []string{filepath.Base(path)}) || !bytes.Equal(kit.Read(t, path), content) {
		t.Errorf("the folder holds %q, or the file is wrong", left)
	}
}

func TestAKilledDownloadIsResumedByTheNext(t *testing.T) {
	const sent = 400_000
	var asked atomic.Value
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if asked.Swap(r.Header.Get("Range")) != nil {
			whole(w, r)
			return
		}
		_, _ = w.Write(content[:sent])
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	first := process(t, address, path)
	kit.OK(t, first.Start())
	for deadline := time.Now().Add(time.Minute); disk.Size(dir) < sent && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	kit.OK(t, first.Process.Kill())
	_ = first.Wait()
	kit.OK(t, file(address).Save(t.Context(), path, nil))
	wantOnly(t, path)
	if asked.Load() != fmt.Sprintf("bytes=%d-", sent) {
		t.Errorf("the second download asked for %q", asked.Load())
	}
}

func TestWhatAnotherLeftIsVerified(t *testing.T) {
	f := file(serve(t, whole))
	for _, left := range [][]byte{[]byte("wrong"), content, append(slices.Clone(content), 0)} {
		dir := t.TempDir()
		kit.Write(t, dir, f.partialPrefix()+"old", left)
		kit.OK(t, f.Save(t.Context(), filepath.Join(dir, "file"), nil))
		wantOnly(t, filepath.Join(dir, "file"))
	}
}

func TestAFlakyLineIsRetriedWhileItGetsFurther(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		from := 0
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &from)
		w.Header().Set("Content-Length", fmt.Sprint(len(content)-from))
		w.WriteHeader(http.StatusPartialContent)
		_, _ = w.Write(content[from : from+len(content)/20])
	})
	path := filepath.Join(t.TempDir(), "file")
	kit.OK(t, file(address).Save(t.Context(), path, nil))
	wantOnly(t, path)
}

func TestProcessesDownloadAtOnce(t *testing.T) {
	const processes = 5
	var arrived sync.WaitGroup
	arrived.Add(processes)
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		whole(w, r)
	})
	path := filepath.Join(t.TempDir(), "file")
	var running sync.WaitGroup
	for range processes {
		c := process(t, address, path)
		running.Go(func() {
			if out, err := c.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	running.Wait()
	wantOnly(t, path)
}

func TestTheProxyOfTheEnvironmentIsUsed(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host == "files.invalid" {
			whole(w, r)
		}
	})
	path := filepath.Join(t.TempDir(), "file")
	if out, err := process(t, "http://files.invalid/file", path, "HTTP_PROXY="+proxy).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantOnly(t, path)
}
