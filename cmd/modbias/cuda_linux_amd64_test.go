package main

import (
	"debug/elf"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// toolkits names the libraries that each version of CUDA needs, and the release of the runtime that is pinned for it.
var toolkits = map[int]struct{ runtime, libraries string }{
	13: {"1.32.0", "cudart.so.13 cublas.so.13 cublasLt.so.13 curand.so.10"},
	12: {"1.26.0", "cudart.so.12 cublas.so.12 cublasLt.so.12 curand.so.10 cufft.so.11 cudnn.so.9 cudnn_graph.so.9 cudnn_ops.so.9 " +
		"cudnn_cnn.so.9 cudnn_adv.so.9 cudnn_heuristic.so.9 cudnn_engines_precompiled.so.9 cudnn_engines_runtime_compiled.so.9"},
}

// A standIn is testdata/cuda/standin.c, built as a driver and a toolkit.
type standIn struct {
	t                        *testing.T
	driver, toolkit, runtime string // folders
}

// newStandIn also moves to a workspace of 40 scenes.
func newStandIn(t *testing.T, cuda int) standIn {
	if testing.Short() || os.Getenv("MODBIAS_ORT_LIBRARY") != "" {
		t.Skip("it downloads the pinned CUDA provider")
	}
	workspace(t, 40)
	s := standIn{t: t, driver: t.TempDir(), toolkit: t.TempDir()}
	// With a driver in sight, a run downloads the provider, which then tells what else it needs.
	s.build(cuda, "")
	out, _ := s.command("", "encode data/data.csv --model model --device cuda --features none").CombinedOutput()
	shared := filepath.Join(os.Getenv("MODBIAS_CACHE"), "runtime")
	found, _ := filepath.Glob(shared + "/onnxruntime_gpu-" + toolkits[cuda].runtime + "-*/libonnxruntime_providers_cuda.so")
	if found == nil {
		t.Fatalf("the CUDA provider was not downloaded:\n%s", out)
	}
	s.runtime = filepath.Dir(found[0])
	provider := kit.Must(elf.Open(found[0]))(t)
	defer provider.Close()
	var symbols strings.Builder
	for _, symbol := range kit.Must(provider.DynamicSymbols())(t) {
		if symbol.Section == elf.SHN_UNDEF && regexp.MustCompile(`^_*cu`).MatchString(symbol.Name) {
			fmt.Fprintf(&symbols, "__attribute__((weak)) long %s(void) { return 0; }\n", symbol.Name)
		}
	}
	s.build(cuda, symbols.String())

	// Libraries that were fetched go before a toolkit's, so the cache here has only the runtimes.
	cache := t.TempDir()
	kit.OK(t, os.Mkdir(filepath.Join(cache, "runtime"), 0o777))
	for _, dir := range kit.Must(filepath.Glob(shared + "/onnxruntime*"))(t) {
		kit.OK(t, os.Symlink(dir, filepath.Join(cache, "runtime", filepath.Base(dir))))
	}
	t.Setenv("MODBIAS_CACHE", cache)
	return s
}

// build adds some C to the stand-in. The driver is of the first release of its version, the oldest that must work.
func (s standIn) build(cuda int, more string) {
	cc := func(args ...string) {
		c := exec.CommandContext(s.t.Context(), "cc", append([]string{"-fPIC", "-w"}, args...)...)
		c.Dir = s.toolkit
		if out, err := c.CombinedOutput(); err != nil {
			s.t.Fatalf("%v: %s", err, out)
		}
	}
	cc("-c", fmt.Sprint("-DCUDA=", 1000*cuda), filepath.Join(packageDir, "testdata/cuda/standin.c"), kit.Write(s.t, s.toolkit, "more.c", more))
	link := func(dir, name string) {
		versions := kit.Write(s.t, dir, name+".map", name+" { global: *; };")
		cc("-shared", "-o", filepath.Join(dir, name), "-Wl,-soname,"+name, "-Wl,--version-script,"+versions, "standin.o", "more.o", "-ldl")
	}
	link(s.driver, "libcuda.so.1")
	for name := range strings.FieldsSeq(toolkits[cuda].libraries) {
		link(filepath.Join(s.toolkit, "lib64"), "lib"+name)
	}
}

func (s standIn) command(env, line string) *exec.Cmd {
	return script(s.t, "LD_LIBRARY_PATH="+s.driver+" CUDA_HOME="+s.toolkit+" "+env+" modbias "+line)
}

// run checks whether a command works offline, and that what it prints holds the parts.
func (s standIn) run(env, line string, works bool, parts ...string) string {
	s.t.Helper()
	out, err := s.command(env, line+" --offline").CombinedOutput()
	if (err == nil) != works {
		s.t.Fatalf("%s modbias %s: %v\n%s", env, line, err, out)
	}
	kit.WantText(s.t, string(out), parts...)
	return string(out)
}

func (s standIn) encode(flags string) string {
	return "encode data/data.csv --features " + s.t.TempDir() + " " + flags
}

// Sessions on CUDA may not fall back to the CPU, so a node whose operator or types the pinned provider lacks fails here.
func TestTheCUDAProviderOnAStandInGPU(t *testing.T) {
	gpu := newStandIn(t, 13)
	run, encode, toolkit := gpu.run, gpu.encode, gpu.toolkit
	for _, model := range []string{"model", checkpoint("openai"), checkpoint("laion"), checkpoint("siglip")} {
		for _, flags := range []string{"--precision fp32", "--precision fp16", "--views flow"} {
			run("", encode("--device cuda --model "+model+" "+flags), true, "a kernel ran on GPU 0", "Encoded 40 images")
		}
	}
	run("", encode("--model model --device cuda:0,cuda:1 --batch 4"), true, "on cuda:0,cuda:1 in fp16", "on GPU 0", "on GPU 1",
		"slept for GPU 0", "slept for GPU 1")
	run("", "encode data/data.csv --features on-gpu --model model --device cuda:1", true, "on GPU 1")
	succeed(t, analyze+"--features on-gpu --no-encode -o later")
	kit.WantText(t, string(kit.Read(t, "later/run.json")), `"device": "cuda:1"`, `"precision": "fp16"`)
	run("", "doctor --model model", true, "cuBLAS from "+toolkit, "192 pairs on cuda:0 in fp16")
	for _, model := range []string{checkpoint("openai"), checkpoint("siglip") + " --masking head"} {
		run("", encode("--device cuda --model "+model), true, "flash_fwd ran", "SkipLayerNorm ran")
	}
	// Three lanes for the images, and three for the captions, which do not wait for them.
	run("STANDIN_STREAMS=6", encode("--model model --precision fp32 --batch 4"), true, "GPU 0 has used 6 streams")
	run("STANDIN_OLD=1", encode("--model model"), true, "warning: the GPU is not used because GPU 0 has compute capability 7.0", "on cpu")
	run("STANDIN_OLD=1", encode("--model model --device cuda"), false, "compute capability 7.0")
	run("STANDIN_OLD=1", "doctor --model model", false, "compute capability 7.0")
	run("STANDIN_OLD=1", "doctor --model model --device cuda:1", true, "on cuda:1")
	run("STANDIN_ZEROS=1", encode("--model model"), false, "in fp16 on cuda:0 does not agree with fp32")
	run("STANDIN_INTERRUPT=1", encode("--model model --precision fp32"), false, "interrupted; run the same command again")
	large := "--precision fp32 --model " + checkpoint("laion")
	run("STANDIN_LARGEST=20000000", encode(large), true, "Memory ran out on cuda:0; going on with batches of 20", "Encoded 40 images")
	run("STANDIN_LARGEST=1100000", encode(large), false, "memory ran out on cuda:0")
}

func TestACUDA12DriverOnAStandInGPU(t *testing.T) {
	gpu := newStandIn(t, 12)
	for _, model := range []string{"model", checkpoint("openai"), checkpoint("laion"), checkpoint("siglip"), checkpoint("siglip") + " --masking head"} {
		for _, flags := range []string{"--precision fp32", "--precision fp16", "--views flow"} {
			out := gpu.run("", gpu.encode("--device cuda --model "+model+" "+flags), true, "a kernel ran on GPU 0", "slept for GPU 0", "Encoded 40 images")
			if strings.Contains(out, "SkipLayerNorm ran") {
				t.Errorf("%s %s runs the kernel that overflows in this runtime", model, flags)
			}
		}
	}
	gpu.run("STANDIN_OLD=1", "doctor --model model", true, "CUDA 12.0", "cuDNN from "+gpu.toolkit, "ONNX Runtime 1.26.0", "on cuda:0 in fp16")
	gpu.run("CUDA_HOME=", gpu.encode("--model model --device cuda"), false, "libcublas.so.12", "modbias fetch --device cuda --cuda 12")

	// With an index that lists nothing, fetch names the first wheel that the cache lacks.
	index := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer index.Close()
	out, _ := gpu.command("PIP_INDEX_URL="+index.URL, "fetch --model model").CombinedOutput()
	kit.WantText(t, string(out), "does not list nvidia_cuda_runtime_cu12")
	t.Setenv("PIP_INDEX_URL", index.URL)
	fail(t, failed, "fetch --model model --cuda 12", "does not list nvidia_cuda_runtime_cu12")
	fail(t, wrongUsage, "fetch --cuda 11", "12, 13")
	fail(t, wrongUsage, "fetch --cuda 12 --device cpu", "--device cuda")

	// A user's own runtime gets the libraries that it links, whatever the driver's version.
	newer := standIn{t: t, driver: t.TempDir(), toolkit: t.TempDir()}
	newer.build(13, "")
	own := "MODBIAS_ORT_LIBRARY=" + gpu.runtime + "/libonnxruntime.so.1.26.0 "
	for _, driver := range []string{gpu.driver, newer.driver} {
		gpu.run(own+"LD_LIBRARY_PATH="+driver, "doctor --model model --device cuda", true, "ONNX Runtime 1.26.0", "a kernel ran on GPU 0")
	}
	gpu.run(own+"CUDA_HOME=", gpu.encode("--model model"), false, "libcublasLt.so.12", "LD_LIBRARY_PATH")
	forCPU := kit.Must(filepath.Glob(os.Getenv("MODBIAS_CACHE") + "/runtime/onnxruntime-*x86_64/libonnxruntime.so.1.32.0"))(t)
	gpu.run("MODBIAS_ORT_LIBRARY="+forCPU[0], gpu.encode("--model model"), true, "warning: the GPU is not used", "a runtime for CUDA")
}

func TestLanesAndTheLimitOnAStandInGPU(t *testing.T) {
	gpu := newStandIn(t, 13)
	out := gpu.run("STANDIN_STREAMS=2", gpu.encode("--model model --precision fp32 --batch 4 --lanes 1"), true, "GPU 0 has used 2 streams")
	if strings.Contains(out, "3 streams") {
		t.Errorf("one lane for each tower took more than two streams:\n%s", out)
	}
	gpu.run("", "doctor --model model --lanes 2", true, "128 pairs on cuda:0")
	fail(t, wrongUsage, gpu.encode("--lanes -1"), "--lanes takes a number from 1")
	gpu.run("STANDIN_SLOW=1", "profile data/data.csv --model model --precision fp32 --views flow --batch 8 --lanes 1", true, "The GPU limits encoding")
}

func TestACrashOnAStandInGPUIsNotWrongUsage(t *testing.T) {
	gpu := newStandIn(t, 13)
	out, _ := gpu.command("STANDIN_CRASH=1", gpu.encode("--model model")+" --offline || echo status $?").CombinedOutput()
	kit.WantText(t, string(out), "SIGSEGV", "status 134")
}

// One image of this model needs about 9 MB. What a larger batch took before it failed must be freed for that to fit.
func TestAJobFinishesInTheMemoryOfAStandInGPU(t *testing.T) {
	gpu := newStandIn(t, 13)
	large := "--model " + checkpoint("laion")
	for _, flags := range []string{"--batch 64", "--batch 8", "--batch 8 --device cuda:0,cuda:1"} {
		gpu.run("STANDIN_TOTAL=11000000", gpu.encode(large+" --precision fp32 "+flags), true, "Memory ran out on cuda:", "Encoded 40 images")
	}
	gpu.run("STANDIN_TOTAL=30000000", gpu.encode(large), true, "in fp16", "Memory ran out on cuda:0", "Encoded 40 images")
	gpu.run("STANDIN_TOTAL=5000000", gpu.encode(large+" --precision fp32"), false, "one lane at a time", "memory ran out on cuda:0; free some")
}
