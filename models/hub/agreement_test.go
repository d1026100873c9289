package hub

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// These tests hold what huggingface_hub does, and what the hub expects of it.

// listen starts a server, and returns its address.
func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// replaceHub is serve with a hub of the test's own.
func replaceHub(t *testing.T, handler http.HandlerFunc) (home string) {
	home = serve(t)
	t.Setenv("HF_ENDPOINT", listen(t, handler))
	return home
}

func hello(w http.ResponseWriter) {
	w.Header().Set("X-Repo-Commit", commit)
	w.Header().Set("ETag", `"`+helloID+`"`)
	fmt.Fprint(w, "hello\n")
}

func get(t *testing.T, model, name string) (string, error) {
	return kit.Must(Open(model, false, nil))(t).File(t.Context(), name)
}

func TestABlobThatLinksToASharedOneIsSound(t *testing.T) {
	root := filepath.Join(serve(t), "hub")
	path := kit.Must(get(t, "owner/model", "large"))(t)
	xet := strings.Repeat("5e", 32)
	shared := kit.Write(t, root, "blobs/5e/"+xet, "weights")
	blob := filepath.Join(root, "models--owner--model/blobs", weightsHash)
	kit.OK(t, os.Remove(blob))
	kit.OK(t, os.Symlink("../../blobs/5e/"+xet, blob))
	inFolder := filepath.Join(t.TempDir(), "large")
	kit.OK(t, os.Symlink(path, inFolder))

	source := kit.Must(Open("owner/model", true, nil))(t)
	for _, path := range []string{path, inFolder} {
		kit.OK(t, source.Verify(path, weightsHash))
		kit.WantError(t, source.Verify(path, xet), "has been damaged", "delete "+kit.Must(filepath.EvalSymlinks(shared))(t))
	}
	kit.OK(t, os.Remove(shared))
	if got := kit.Read(t, kit.Must(get(t, "owner/model", "large"))(t)); string(got) != "weights" {
		t.Errorf("following the advice gives %q", got)
	}
}

func TestASpentRateLimitIsWaitedOut(t *testing.T) {
	var requests atomic.Int64
	replaceHub(t, func(w http.ResponseWriter, r *http.Request) {
		limits := map[int64]string{1: `"resolvers";r=0;t=55`, 2: `"resolvers";r=12;t=40`, 3: `"api"; r=0; t=86400`, 5: `"resolvers";r=0;t=7`}
		limit := limits[requests.Add(1)]
		if limit == "" && filepath.Base(r.URL.Path) == "small" {
			hello(w)
			return
		}
		w.Header().Set("RateLimit", limit)
		w.WriteHeader(http.StatusTooManyRequests)
	})
	var log bytes.Buffer
	kit.Must(kit.Must(Open("owner/model", false, &log))(t).File(t.Context(), "small"))(t)
	kit.WantText(t, log.String(), "Waiting 56 s", "Waiting 301 s", "Waiting 8 s")
	if strings.Count(log.String(), "Waiting") != 3 {
		t.Errorf("a limit that is not spent was waited for:\n%s", &log)
	}
	_, err := get(t, "owner/model", "never")
	kit.WantError(t, err, "too many requests", "HF_TOKEN")
}

func TestARenamedRepositoryIsFollowed(t *testing.T) {
	elsewhere := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token followed a redirect to another host")
		}
		hello(w)
	})
	replaceHub(t, func(w http.ResponseWriter, r *http.Request) {
		_, rest, _ := strings.Cut(r.URL.Path, "/resolve/")
		switch {
		case strings.HasPrefix(r.URL.Path, "/old/"):
			http.Redirect(w, r, "/new/model/resolve/"+rest, http.StatusTemporaryRedirect)
		case strings.HasPrefix(r.URL.Path, "/moved/"):
			http.Redirect(w, r, elsewhere+"/new/model/resolve/"+rest, http.StatusMovedPermanently)
		case r.Header.Get("Authorization") != "Bearer secret":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/new/"): // the content is on the same host, and says nothing of itself
			w.Header().Set("X-Repo-Commit", commit)
			w.Header().Set("X-Linked-Etag", `"`+helloID+`"`)
			http.Redirect(w, r, "/content", http.StatusFound)
		default:
			fmt.Fprint(w, "hello\n")
		}
	})
	for _, model := range []string{"old/model", "moved/model"} {
		if got := kit.Read(t, kit.Must(get(t, model, "small"))(t)); string(got) != "hello\n" {
			t.Errorf("%s gives %q", model, got)
		}
	}
}

func TestAPullRequestIsARevision(t *testing.T) {
	home := replaceHub(t, func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == "/owner/model/resolve/refs%2Fpr%2F7/small" || strings.Contains(r.RequestURI, commit) {
			hello(w)
			return
		}
		w.Header().Set("X-Error-Code", "RevisionNotFound")
		w.WriteHeader(http.StatusNotFound)
	})
	const model = "owner/model@refs/pr/7"
	path := kit.Must(get(t, model, "small"))(t)
	if ref := kit.Read(t, home, "hub/models--owner--model/refs/refs/pr/7"); string(ref) != commit {
		t.Errorf("the ref holds %q", ref)
	}
	_, err := get(t, "owner/model@refs/pr/8", "small")
	kit.WantError(t, err, "has no revision refs/pr/8")
	_, err = Open("owner/model@refs/../../outside", false, nil)
	kit.WantError(t, err, "neither a folder nor a hub name")

	copied := t.TempDir()
	kit.Must(kit.Must(Open(model, true, nil))(t).CopyTo(copied, map[string]string{"small": path}, weightsHash))(t)
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("MODBIAS_CACHE", copied)
	kit.Must(kit.Must(Open(model, true, nil))(t).File(t.Context(), "small"))(t)
}

// withVariables is serve in a new home folder, with settings such as "HF_TOKEN= HF_HOME=~/hf".
func withVariables(t *testing.T, settings string) (home string) {
	serve(t)
	home = t.TempDir()
	t.Setenv("HOME", home)
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	return home
}

func TestTheTokenIsFoundInEachPlace(t *testing.T) {
	for settings, accepted := range map[string]bool{
		"HF_TOKEN= HUGGING_FACE_HUB_TOKEN=secret":                         true,
		"HF_TOKEN=wrong HUGGING_FACE_HUB_TOKEN=secret":                    false,
		"HF_TOKEN= HF_TOKEN_PATH=~/hf/token":                              true,
		"HF_TOKEN= HF_TOKEN_PATH=~/hf/token HUGGING_FACE_HUB_TOKEN=wrong": false,
		"HF_TOKEN= HF_HOME=~/hf":                                          true,
		"HF_TOKEN= HF_HOME=~/hf HF_TOKEN_PATH=~/absent":                   false,
	} {
		kit.Write(t, withVariables(t, settings), "hf/token", "secret\n")
		if _, err := get(t, "owner/model", "small"); (err == nil) != accepted {
			t.Errorf("with %s the error is %v", settings, err)
		}
	}
}

func TestTheCacheIsFoundInEachPlace(t *testing.T) {
	for settings, want := range map[string]string{
		"HF_HOME=~/hf": "hf/hub",
		"HF_HOME=$HOME/${HF_TOKEN}/$NOT_SET_ANYWHERE":    "secret/$NOT_SET_ANYWHERE/hub",
		"HUGGINGFACE_HUB_CACHE=~/old":                    "old",
		"HUGGINGFACE_HUB_CACHE=~/old HF_HUB_CACHE=~/new": "new",
		"HF_HOME= XDG_CACHE_HOME=":                       ".cache/huggingface/hub",
	} {
		want = filepath.Join(withVariables(t, settings), want, "models--owner--model/snapshots", commit, "small")
		if got := kit.Must(get(t, "owner/model", "small"))(t); got != want {
			t.Errorf("with %s the file is %s, want %s", settings, got, want)
		}
	}
	withVariables(t, "HOME= HF_HOME=~/hf")
	_, err := Open("owner/model", false, nil)
	kit.WantError(t, err, "HF_HOME begins with ~", "set HOME")
}

func TestTransformersOfflineForbidsDownloads(t *testing.T) {
	withVariables(t, "TRANSFORMERS_OFFLINE=1")
	_, err := get(t, "owner/model", "small")
	kit.WantError(t, err, "downloads are off")
	t.Setenv("HF_HUB_OFFLINE", "0")
	kit.Must(get(t, "owner/model", "small"))(t)
}
