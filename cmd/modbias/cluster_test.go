package main

import (
	"path/filepath"
	"strings"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestTheKubernetesFilesFindGKEsDriverAndLetACrashAbort(t *testing.T) {
	dir := filepath.Join(packageDir, "../../scripts/kubernetes")
	stages := strings.Split(string(kit.Read(t, dir, "Dockerfile")), "\nFROM ")
	kit.WantText(t, stages[len(stages)-1], "\nENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64\n")
	for _, job := range []string{"encode.yaml", "analyze.yaml"} {
		kit.WantText(t, string(kit.Read(t, dir, job)), "\n      shareProcessNamespace: true")
	}
}

func TestTheSlurmJobRequeuesAKilledCommandAndNotACrash(t *testing.T) {
	job := filepath.Join(packageDir, "../../scripts/slurm/job")
	const slurm = `squeue() { echo RUNNING; }; scontrol() { echo "scontrol $*"; }; export -f squeue scontrol; SLURM_JOB_ID=7 `
	for status, requeued := range map[string]bool{"1": false, "134": false, "137": true} {
		out, _ := script(t, slurm+job+" 20 0 sh -c 'exit "+status+"' || echo status $?").CombinedOutput()
		kit.WantText(t, string(out), "status "+status+"\n")
		if strings.Contains(string(out), "scontrol requeue 7") != requeued {
			t.Errorf("after status %s:\n%s", status, out)
		}
	}
}
