package main

import (
	"encoding/json"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/internal/disk"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models"
)

// disconnect gives the test empty caches, and a hub and an index that must not be asked.
func disconnect(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("%s was requested", r.URL)
		w.WriteHeader(http.StatusNotFound)
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"HF_ENDPOINT": server.URL, "PIP_INDEX_URL": server.URL, "HF_HUB_CACHE": t.TempDir(), "MODBIAS_CACHE": t.TempDir(), "MODBIAS_ORT_LIBRARY": "",
	} {
		t.Setenv(name, value)
	}
}

// diagnose runs doctor in a process of its own, since one that has loaded the runtime keeps it.
func diagnose(t *testing.T, flags string) (statuses map[string]string, details string) {
	t.Helper()
	out, err := script(t, "modbias doctor --json "+flags).Output()
	var d audit.Diagnosis
	if json.Unmarshal(out, &d) != nil || d.OK != (err == nil) {
		t.Fatalf("doctor %s: %v\n%s", flags, err, out)
	}
	statuses = map[string]string{}
	for _, check := range d.Checks {
		statuses[check.Name] = check.Status
		details += check.Detail + "\n"
	}
	return statuses, details
}

func TestAFetchedFolderServesOffline(t *testing.T) {
	workspace(t, 40)
	fetched := result[audit.Fetched](t, "fetch --device cpu -o folder --model "+checkpoint("sentence-transformers"))
	kit.OK(t, os.CopyFS("copy", os.DirFS("folder")))
	kit.OK(t, os.RemoveAll("folder"))
	disconnect(t)
	statuses, details := diagnose(t, "--device cpu")
	kit.WantText(t, details, "modbias fetch")
	if statuses["runtime"] != "fault" || statuses["model"] != "fault" || statuses["batch"] != "skipped" {
		t.Errorf("on an empty machine: %v", statuses)
	}
	fail(t, failed, "demo --offline --device cpu", "downloads are off", "modbias fetch")

	t.Setenv("MODBIAS_CACHE", "copy")
	flags := "--device cpu --offline --model " + strings.Replace(fetched.Model, fetched.Dir, "copy", 1)
	if out, err := script(t, "modbias analyze data/data.csv -o run "+flags).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
	if statuses, details := diagnose(t, flags); statuses["batch"] != "ok" {
		t.Errorf("with the folder: %v\n%s", statuses, details)
	}
	library := slices.DeleteFunc(kit.Must(fs.Glob(os.DirFS("."), "copy/runtime/*/libonnxruntime.*"))(t), func(name string) bool { return filepath.Ext(name) == ".sha256" })[0]
	kit.OK(t, os.Truncate(library, 1000))
	statuses, details = diagnose(t, flags)
	kit.WantText(t, details, library+" does not match its checksum")
	if statuses["files"] != "fault" {
		t.Errorf("with a cut library: %v", statuses)
	}
	fail(t, wrongUsage, "fetch --platform plan9/mips", "linux/arm64")
	fail(t, wrongUsage, "fetch --device cuda --platform darwin/arm64", "only for linux/amd64")
}

func TestAnAbsentGPUFailsBeforeAnyDownload(t *testing.T) {
	workspace(t, 40)
	disconnect(t)
	for _, command := range []string{"analyze data/data.csv -o run", "encode data/data.csv --features store", "profile data/data.csv", "demo"} {
		fail(t, failed, command+" --device cuda:999", "--device cuda:999 cannot be used because the NVIDIA driver")
	}
	if statuses, details := diagnose(t, "--device cuda:999"); statuses["batch"] != "skipped" || !strings.Contains(details, "NVIDIA driver") {
		t.Errorf("doctor: %v\n%s", statuses, details)
	}
}

func TestProfileCountsStagesAndAnalyzers(t *testing.T) {
	workspace(t, 60)
	const profile = "profile data/data.csv --model model --device cpu --sample 20 "
	costs := result[audit.Costs](t, profile+"--traces traces")
	stages := map[string]audit.Stage{}
	for _, s := range costs.Stages {
		stages[s.Name] = s
	}
	for _, name := range []string{"read", "decode", "tokenize", "load", "basis", "image whole", "text whole", "store", "fit", "score", "write", costs.Bottleneck} {
		if s := stages[name]; s.Seconds <= 0 || s.PeakBytes < 1<<20 || s.Projected.Seconds < s.Seconds {
			t.Errorf("stage %s: %+v", name, s)
		}
	}
	// 16 patches of 8 × 8 × 3 go into a width of 32; then come two layers with an MLP of 64.
	const flops = 2 * 16 * (8*8*3*32 + 2*(4*32*32+2*32*64+2*16*32))
	if whole, masked := stages["image whole"], stages["image masked"]; whole.Passes != 20 || whole.FLOPs != 20*flops || masked.Projected.Passes != 2*60 {
		t.Errorf("the image passes are %+v and %+v", whole, masked)
	}
	wholePasses := stages["image whole"].Projected.Passes + stages["text whole"].Projected.Passes
	for _, a := range costs.Analyzers {
		if causal := a.View == "causal"; causal != (a.Added.Passes > 0) || a.Alone.Passes != wholePasses+a.Added.Passes {
			t.Errorf("analyzer %+v", a)
		}
	}
	succeed(t, analyze+"-o run")
	if actual := float64(storeSize("run/features")); len(costs.Analyzers) != 3 || math.Abs(float64(costs.StoreBytes)/actual-1) > 0.1 {
		t.Errorf("%d bytes of features were projected, and there are %.0f", costs.StoreBytes, actual)
	}
	if !matches("traces/cpu.pprof") || !matches("traces/onnxruntime-image-all-*.json") {
		t.Errorf("the traces are %q", kit.Files(t, "traces"))
	}
	if text := succeed(t, profile+"--views benefit,flow"); strings.Contains(text, "masked") || !strings.Contains(text, "flow adds") {
		t.Errorf("without the causal view:\n%s", text)
	}
}

func TestFetchKeepsFoldersOfOneNameApart(t *testing.T) {
	workspace(t, 40)
	kit.OK(t, os.CopyFS("other/model", os.DirFS(checkpoint("laion"))))
	sum := kit.Must(disk.SHA256("other/model/config.json"))(t)
	kit.Write(t, "other/model", "config.json.sha256", "SHA256 (config.json) = "+strings.ToUpper(sum)+"\n") // the user's own
	for _, name := range []string{"model", "other/model"} {
		copied := result[audit.Fetched](t, "fetch --device cpu --model "+name).Model
		if hash := func(dir string) string { return kit.Must(models.Load(t.Context(), dir, true, nil))(t).Hash }; hash(copied) != hash(name) {
			t.Errorf("%s is not %s", copied, name)
		}
	}
	kit.OK(t, os.Truncate("model/model.safetensors", 5000))
	fail(t, failed, "fetch --device cpu --model model", "model.safetensors is cut short")
}
