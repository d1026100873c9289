package main

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// standIn builds testdata/cuda/standin.c as the driver, in dir/driver, and as a toolkit in dir. It returns a shell
// line after which modbias finds the driver.
func standIn(t *testing.T, dir string) string {
	build := func(path, source string) {
		name := filepath.Base(path)
		versions := kit.Write(t, filepath.Dir(path), name+".map", name+" { global: *; };")
		out, err := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-w", "-o", path, "-Wl,-soname,"+name, "-Wl,--version-script,"+versions,
			filepath.Join(packageDir, "testdata/cuda/standin.c"), source).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	all := func(symbols string) {
		source := kit.Write(t, dir, "rest.c", symbols)
		build(filepath.Join(dir, "driver/libcuda.so.1"), source)
		for _, name := range []string{"libcudart.so.13", "libcublas.so.13", "libcublasLt.so.13", "libcurand.so.10"} {
			build(filepath.Join(dir, "lib64", name), source)
		}
	}
	// With a driver in sight, a run downloads the provider, which then tells what else it needs.
	driver := "export LD_LIBRARY_PATH=" + filepath.Join(dir, "driver") + "; "
	all("")
	out, _ := script(t, driver+"CUDA_HOME="+dir+" modbias encode data/data.csv --model model --device cuda --features none").CombinedOutput()
	found, _ := filepath.Glob(filepath.Join(os.Getenv("MODBIAS_CACHE"), "runtime/onnxruntime_gpu-*/libonnxruntime_providers_cuda.so"))
	if found == nil {
		t.Fatalf("the CUDA provider was not downloaded:\n%s", out)
	}
	provider := kit.Must(elf.Open(found[len(found)-1]))(t)
	defer provider.Close()
	var symbols strings.Builder
	for _, symbol := range kit.Must(provider.DynamicSymbols())(t) {
		if symbol.Section == elf.SHN_UNDEF && regexp.MustCompile(`^_*cu`).MatchString(symbol.Name) {
			fmt.Fprintf(&symbols, "__attribute__((weak)) long %s(void) { return 0; }\n", symbol.Name)
		}
	}
	all(symbols.String())
	return driver
}

// Sessions on CUDA may not fall back to the CPU, so a node whose operator or types the pinned provider lacks fails here.
func TestTheCUDAProviderOnAStandInGPU(t *testing.T) {
	if testing.Short() || os.Getenv("MODBIAS_ORT_LIBRARY") != "" {
		t.Skip("it downloads the pinned CUDA provider")
	}
	workspace(t, 40)
	// Libraries that were fetched go before a toolkit's, so the cache here has only the runtimes.
	shared, cache, toolkit := filepath.Join(os.Getenv("MODBIAS_CACHE"), "runtime"), t.TempDir(), t.TempDir()
	driver := standIn(t, toolkit)
	kit.OK(t, os.Mkdir(filepath.Join(cache, "runtime"), 0o777))
	for _, dir := range kit.Must(filepath.Glob(shared + "/onnxruntime*"))(t) {
		kit.OK(t, os.Symlink(dir, filepath.Join(cache, "runtime", filepath.Base(dir))))
	}
	t.Setenv("MODBIAS_CACHE", cache)
	run := func(env, line string, works bool, parts ...string) {
		t.Helper()
		out, err := script(t, driver+"CUDA_HOME="+toolkit+" "+env+" modbias "+line+" --offline").CombinedOutput()
		if (err == nil) != works {
			t.Fatalf("modbias %s: %v\n%s", line, err, out)
		}
		kit.WantText(t, string(out), parts...)
	}
	encode := func(flags string) string { return "encode data/data.csv --features " + t.TempDir() + " " + flags }

	for _, model := range []string{"model", checkpoint("openai"), checkpoint("laion"), checkpoint("siglip")} {
		for _, flags := range []string{"--precision fp32", "--precision fp16", "--views flow"} {
			run("", encode("--device cuda --model "+model+" "+flags), true, "a kernel ran on GPU 0", "Encoded 40 images")
		}
	}
	run("", encode("--model model --device cuda:0,cuda:1 --batch 4"), true, "on cuda:0,cuda:1 in fp16", "on GPU 0", "on GPU 1")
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
