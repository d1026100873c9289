package hub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/download"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

var (
	commit      = strings.Repeat("ab", 20)
	weightsHash = fmt.Sprintf("%x", sha256.Sum256([]byte("weights")))
)

// helloID is what git hash-object gives for "hello\n".
const helloID = "ce013625030ba8dba906f756967f9e9ca394464a"

// serve starts a hub that keeps large files on a second host, and returns the cache's folder.
func serve(t *testing.T) string {
	download.FirstPause = time.Millisecond
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token followed a redirect to another host")
		}
		fmt.Fprint(w, "weights")
	}))
	var busy atomic.Int64
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("X-Repo-Commit", commit)
		h.Set("ETag", `W/"`+helloID+`"`)
		switch name := filepath.Base(r.URL.Path); {
		case strings.HasPrefix(r.URL.Path, "/gated/"):
			h.Set("X-Error-Code", "GatedRepo")
			w.WriteHeader(http.StatusForbidden)
		case strings.HasPrefix(r.URL.Path, "/public/") && r.Header.Get("Authorization") == "":
			fmt.Fprint(w, "hello\n")
		case !strings.HasPrefix(r.URL.Path, "/owner/model/resolve/") || r.Header.Get("Authorization") != "Bearer secret":
			w.WriteHeader(http.StatusUnauthorized)
		case name == "unexplained":
			w.WriteHeader(http.StatusNotFound)
		case name == "busy" && busy.Add(1) < 4:
			h.Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		case name == "small", name == "busy":
			fmt.Fprint(w, "hello\n")
		case name == "large":
			h.Set("X-Linked-Etag", `"`+weightsHash+`"`)
			http.Redirect(w, r, storage.URL, http.StatusFound)
		case name == "corrupt":
			fmt.Fprint(w, "hullo\n")
		case name == "cut":
			h.Set("Content-Length", "6")
			fmt.Fprint(w, "hel")
		case name == "escaping":
			h.Set("ETag", "../../outside")
		default:
			h.Set("X-Error-Code", "EntryNotFound")
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(storage.Close)
	t.Cleanup(hub.Close)
	home := t.TempDir()
	for name, value := range map[string]string{"HF_ENDPOINT": hub.URL, "HF_HOME": home, "HF_TOKEN": "secret", "MODBIAS_CACHE": t.TempDir()} {
		t.Setenv(name, value)
	}
	for _, name := range []string{"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH"} {
		t.Setenv(name, "")
	}
	return home
}

func TestDownloadsFillHuggingFacesCache(t *testing.T) {
	repo := filepath.Join(serve(t), "hub", "models--owner--model")
	for _, offline := range []bool{false, true} {
		source := kit.Must(Open("owner/model", offline, nil))(t)
		for name, want := range map[string]string{"small": "hello\n", "large": "weights"} {
			if got := kit.Read(t, kit.Must(source.File(t.Context(), name))(t)); string(got) != want || source.Revision() != commit {
				t.Errorf("%s holds %q at revision %s", name, got, source.Revision())
			}
		}
	}
	want := []string{"blobs/" + weightsHash, "blobs/" + helloID, "refs/main", "snapshots/" + commit + "/large", "snapshots/" + commit + "/small"}
	if got := kit.Files(t, repo); !slices.Equal(got, want) || string(kit.Read(t, repo, "refs/main")) != commit {
		t.Errorf("the cache holds %q, want %q", got, want)
	}
	large := filepath.Join(repo, want[3])
	if target := kit.Must(os.Readlink(large))(t); target != "../../"+want[0] {
		t.Errorf("the snapshot links to %s", target)
	}
	source := kit.Must(Open("owner/model", true, nil))(t)
	kit.OK(t, source.Verify(large, weightsHash))
	kit.WantError(t, source.Verify(large, strings.Repeat("0", 64)), "has been damaged", weightsHash)
}

func TestFailuresPublishNothing(t *testing.T) {
	home := serve(t)
	for _, c := range []struct{ model, file, want string }{
		{"owner/model", "corrupt", "arrived corrupt"},
		{"owner/model", "cut", "cannot download cut"},
		{"owner/model", "escaping", "lacks the right commit and checksum"},
		{"owner/model", "absent", "no such file"},
		{"owner/misspelt", "small", "check its spelling"},
		{"owner/model@v2", "unexplained", "check its spelling"},
		{"gated/model", "small", "is gated"},
	} {
		_, err := kit.Must(Open(c.model, false, nil))(t).File(t.Context(), c.file)
		kit.WantError(t, err, c.want)
		if errors.Is(err, ErrAbsent) != (c.file == "absent") {
			t.Errorf("%v is wrongly ErrAbsent, or wrongly not", err)
		}
	}
	_, err := kit.Must(Open("gated/model", false, nil))(t).File(t.Context(), "small")
	if status, ok := errors.AsType[*download.StatusError](err); !ok || status.Code != http.StatusForbidden {
		t.Errorf("%q has lost the server's answer", err)
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
	_, err = kit.Must(Open("owner/model", false, nil))(t).File(t.Context(), "small")
	kit.WantError(t, err, "downloads are off")
	_, err = Open("../no/such/folder", false, nil)
	kit.WantError(t, err, "neither a folder nor a hub name")
	if left := kit.Files(t, home); len(left) != 1 || !strings.Contains(left[0], ".modbias-partial-") || string(kit.Read(t, home, left[0])) != "hel" {
		t.Errorf("left %q in the cache, where only the start of the cut file may stay", left)
	}
}

func TestACopyReplacesOnlyAnEarlierCopy(t *testing.T) {
	folder := t.TempDir()
	files := map[string]string{"config.json": kit.Write(t, folder, "config.json", "original")}
	source := kit.Must(Open(folder, true, nil))(t)
	dir := t.TempDir()
	into := kit.Must(source.CopyTo(dir, files, weightsHash))(t)

	copied := kit.Write(t, into, "config.json", "damaged")
	kit.Must(source.CopyTo(dir, files, weightsHash))(t)
	if got := string(kit.Read(t, copied)); got != "original" {
		t.Errorf("a damaged copy was left as %q", got)
	}

	kit.OK(t, os.Remove(copied+disk.ChecksumSuffix))
	kit.Write(t, into, "config.json", "the user's")
	_, err := source.CopyTo(dir, files, weightsHash)
	kit.WantError(t, err, copied, "was not written by modbias")
	if got := string(kit.Read(t, copied)); got != "the user's" {
		t.Errorf("the user's file became %q", got)
	}
}

func TestACopyServesAnotherMachine(t *testing.T) {
	serve(t)
	source := kit.Must(Open("owner/model", false, nil))(t)
	folder := t.TempDir()
	name, path, err := source.First(t.Context(), "unexplained", "absent", "large")
	kit.OK(t, err)
	kit.Must(source.File(t.Context(), "busy"))(t)
	kit.Must(source.CopyTo(folder, map[string]string{name: path}, weightsHash))(t)

	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("MODBIAS_CACHE", folder)
	for _, model := range []string{"owner/model", "owner/model@" + commit} {
		there := kit.Must(Open(model, true, nil))(t)
		_, path, err := there.First(t.Context(), "absent", "large")
		kit.OK(t, err)
		if !kit.Must(os.Lstat(path))(t).Mode().IsRegular() || string(kit.Read(t, path)) != "weights" || there.Revision() != commit {
			t.Errorf("%s is not a plain copy of revision %s", path, commit)
		}
		kit.OK(t, there.Verify(path, weightsHash))
		kit.WantError(t, there.Verify(path, strings.Repeat("0", 64)), "does not match its checksum")
	}
}

func TestAStaleTokenDoesNotBlockAPublicModel(t *testing.T) {
	serve(t)
	t.Setenv("HF_TOKEN", "stale")
	path := kit.Must(kit.Must(Open("public/model", false, nil))(t).File(t.Context(), "small"))(t)
	kit.WantText(t, string(kit.Read(t, path)), "hello")
}

// File returns the local path of one of the model's files, and downloads it if need be.
func (s *Source) File(ctx context.Context, name string) (string, error) {
	_, path, err := s.First(ctx, name)
	return path, err
}
