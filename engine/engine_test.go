package engine

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"time"

	"golang.org/x/sys/cpu"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/download"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestChoose(t *testing.T) {
	good := cudaState{present: true, driver: true, version: 13000, devices: 2}
	old, bare, broken := good, good, good
	old.version = 11080
	bare.missing = []string{"libcublas.so.13"}
	broken.status = 803
	mixed := good
	mixed.devices = 5
	mixed.capabilities = []capability{70, 87, 100, 121, 0}
	twelve, arm := good, good
	twelve.version = 12020
	twelve.capabilities = []capability{70, 120}
	arm.unpinned = "linux/arm64"
	with := func(s cudaState, own ownRuntime) cudaState {
		s.own = &own
		return s
	}
	onCPU := map[bool]string{true: "int8", false: "fp32"}[cpu.X86.HasAVX2]
	for _, c := range []struct {
		device, precision string
		state             cudaState
		want              string
	}{
		{"", "", cudaState{}, "cpu auto ."},
		{"auto", "auto", good, "cuda:0 fp16 ."},
		{"cuda:1", "fp32", good, "cuda:1 fp32 ."},
		{"cpu", "fp32", good, "cpu fp32 ."},
		{"cpu", "fp16", good, "cpu fp16 ."},
		{"auto", "", old, "cpu auto the GPU is not used because the NVIDIA driver supports CUDA 11.8"},
		{"auto", "", twelve, "cuda:0 fp16 ."},
		{"cuda:1", "", twelve, "GPU 1 has compute capability 12.0, and ONNX Runtime 1.26.0 has kernels only for 6.0, 7.0"},
		{"auto", "", arm, "cpu auto the GPU is not used because no runtime for GPUs is pinned for linux/arm64; set MODBIAS_ORT_LIBRARY"},
		{"cuda", "", arm, "--device cuda cannot be used because no runtime for GPUs is pinned for linux/arm64"},
		{"auto", "", with(arm, ownRuntime{}), "cuda:0 fp16 ."},
		{"cuda", "", with(old, ownRuntime{}), "cuda:0 fp16 ."},
		{"cuda:0,cuda:2", "", with(mixed, ownRuntime{}), "cuda:0,cuda:2 fp16 ."},
		{"auto", "", with(good, ownRuntime{path: "own.so", cpuOnly: true}), "cpu auto the GPU is not used because own.so has no libonnxruntime_providers_cuda.so"},
		{"cuda", "", cudaState{}, "--device cuda cannot be used because the NVIDIA driver (libcuda.so.1) was not found"},
		{"cuda", "", bare, "libcublas.so.13 were not found"},
		{"cuda", "", broken, "CUDA error 803"},
		{"cuda:2", "", good, "sees 2 GPUs"},
		{"cuda:-1", "", good, `--device "cuda:-1" is not known`},
		{"cuda:1, cuda:0", "", good, "cuda:1,cuda:0 fp16 ."},
		{"cuda:0,cuda:2", "", good, "sees 2 GPUs"},
		{"cuda:0,cuda:0", "", good, "name each GPU once"},
		{"cuda:0,cpu", "", good, "name each GPU once"},
		{"auto", "", mixed, "cpu auto the GPU is not used because GPU 0 has compute capability 7.0"},
		{"cuda:2,cuda:3", "", mixed, "GPU 2 has compute capability 10.0, and ONNX Runtime 1.32.0 has kernels only for 7.5, 8.0"},
		{"cuda:1,cuda:3,cuda:4", "", mixed, "cuda:1,cuda:3,cuda:4 fp16 ."},
		{"auto", "int8", cudaState{}, "cpu int8 ."},
		{"auto", "int8", good, "cpu int8 the GPU is not used because int8"},
		{"cuda", "int8", good, "int8 runs only on the CPU"},
		{"tpu", "", good, `--device "tpu" is not known`},
		{"cpu", "int4", good, `--precision "int4" is not known`},
	} {
		target, err := choose(c.device, c.precision, func() cudaState { return c.state })
		got := fmt.Sprintf("%s %s %s.", target.Device(), target.Precision(), target.Caveat)
		if err != nil {
			got = err.Error()
		}
		kit.WantText(t, got, strings.Replace(c.want, "cpu auto", "cpu "+onCPU, 1))
	}
}

func TestGraphRunsAndStops(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	runtime := kit.Must(Start(t.Context(), Target{}, false, nil))(t)
	loads := 0
	if os.Getenv("ORT_DISABLE_TELEMETRY") != "1" {
		t.Error("telemetry is on")
	}
	for range 2 {
		g := &graph.Builder{}
		x := g.Input("x", graph.Float32, graph.Any, 3, 2)
		w := g.Weight("w", graph.Float32, []int{2, 1}, func() []float32 {
			loads++
			return []float32{1, 10}
		})
		sums := g.Reshape(g.MatMul(x, w), 0, -1)
		g.Output("sums", sums)
		g.Output("best", g.GatherEach(x, g.Slice(g.Rank(sums, 3), 1, 0, 2)))
		session := kit.Must(runtime.Load(g, "test"))(t)
		input := Feed([]float32{1, 1, 2, 3, 3, 2, 9, 9, 0, 0, 9, 9}, 2, 3, 2)
		out := kit.Must(session.run(t.Context(), []Input{input}))(t)
		if !slices.Equal(out[0], []float32{11, 32, 23, 99, 0, 99}) || !slices.Equal(out[1], []float32{2, 3, 3, 2, 9, 9, 9, 9}) {
			t.Errorf("got %v", out)
		}
		named := kit.Must(session.Run(t.Context(), map[string]Input{"x": input}))(t)
		if !reflect.DeepEqual(named, map[string][]float32{"sums": out[0], "best": out[1]}) {
			t.Errorf("by name, got %v", named)
		}
		_, err := session.Run(t.Context(), map[string]Input{"y": input})
		kit.WantError(t, err, `input "x" was not fed`)
		_, err = session.Run(t.Context(), map[string]Input{"x": Feed([]float32{1}, 1, 1, 1)})
		kit.WantError(t, err, "a forward pass failed on cpu")
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := session.Run(ended, map[string]Input{"x": input}); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled run gives %v", err)
		}
		kit.OK(t, session.Close())
	}
	if loads != 1 {
		t.Errorf("the weights were converted %d times, want once", loads)
	}
}

func TestInstall(t *testing.T) {
	download.FirstPause = time.Millisecond
	var archive bytes.Buffer
	zipped := zip.NewWriter(&archive)
	for _, name := range []string{"main.so", "provider.so", "unwanted.py"} {
		kit.Must(kit.Must(zipped.Create("onnxruntime/capi/" + name))(t).Write([]byte("content of " + name)))(t)
	}
	kit.OK(t, zipped.Close())
	content := archive.Bytes()
	w := microsoft("runtime", "runtime-1.whl", fmt.Sprintf("%x", sha256.Sum256(content)), int64(len(content)), "main.so", "provider.so")

	whole := func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
	cut := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = w.Write(content[:100])
	}
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	resumed := func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Range"); got != "bytes=100-" {
			t.Errorf("asked for the range %q", got)
		}
		whole(w, r)
	}
	restarted := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
	corrupt := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bytes.ToUpper(content)) }

	for name, c := range map[string]struct {
		answers []http.HandlerFunc // the last one repeats
		failure string
	}{
		"whole":          {[]http.HandlerFunc{whole}, ""},
		"resumed":        {[]http.HandlerFunc{cut, resumed}, ""},
		"without ranges": {[]http.HandlerFunc{cut, restarted}, ""},
		"busy":           {[]http.HandlerFunc{status(429), status(503), whole}, ""},
		"always cut":     {[]http.HandlerFunc{cut}, "cut short"},
		"corrupt":        {[]http.HandlerFunc{corrupt}, "arrived corrupt"},
		"private":        {[]http.HandlerFunc{status(401)}, "401"},
		"redirected":     {[]http.HandlerFunc{http.RedirectHandler("/files/runtime-1.whl?signed", http.StatusFound).ServeHTTP, whole}, ""},
		"gone":           {[]http.HandlerFunc{status(404)}, "404"},
	} {
		t.Run(name, func(t *testing.T) {
			mux := http.NewServeMux()
			mux.HandleFunc("/simple/runtime/", func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprint(w, `<a href="/files/runtime-0.whl">0</a><a href="../../files/runtime-1.whl#sha256=00">1</a>`)
			})
			answers := make(chan http.HandlerFunc, 10)
			for i := range cap(answers) {
				answers <- c.answers[min(i, len(c.answers)-1)]
			}
			mux.HandleFunc("/files/runtime-1.whl", func(w http.ResponseWriter, r *http.Request) { (<-answers)(w, r) })
			server := httptest.NewServer(mux)
			cache := t.TempDir()
			defer server.Close()
			t.Setenv("PIP_INDEX_URL", server.URL+"/simple/")

			_, err := w.install(t.Context(), cache, true, nil)
			kit.WantError(t, err, "downloads are off")
			path, err := w.install(t.Context(), cache, false, nil)
			if c.failure != "" {
				kit.WantError(t, err, "cannot download ONNX Runtime", c.failure)
				// Only what is sound, and so worth resuming, may stay.
				if left := kit.Files(t, cache); len(left) != strings.Count(c.failure, "cut short") || w.installed(cache) {
					t.Errorf("left %q in the cache", left)
				}
				return
			}
			kit.OK(t, err)
			if got := kit.Files(t, cache); len(got) != 4 || string(kit.Read(t, path, "main.so")) != "content of main.so" {
				t.Errorf("the cache holds %q", got)
			}
			kit.Must(w.install(t.Context(), cache, true, nil))(t)
		})
	}
}
