package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// These tests check that a job which will fail says so first, and says why.

func TestCheckFailsAsTheJobWould(t *testing.T) {
	workspace(t, 40)
	predict(t)
	succeed(t, analyze+"-o done")
	kit.Write(t, ".", "short.csv", "id,condition,p_real,p_fake\nscene-000,image,1,0\n")
	kit.OK(t, os.Symlink("nowhere", "dangling"))
	for flags, want := range map[string]string{
		"-o run --limit 15":                "groups of unrelated rows",
		"-o run --classes fake":            "only one class",
		"-o dangling/run":                  "cannot write dangling/run",
		"-o run --features dangling/store": "cannot write",
		"-o done --seed 1":                 "differs in its seed",
		"-o done --limit 36":               "differs in its data",
		"-o done --predictions p.csv":      "differs in its",
		"-o run --predictions absent.csv":  "absent.csv: there is no such file",
		"-o run --predictions short.csv":   "no row for the condition text",
	} {
		_, fromJob, _ := call(t.Context(), analyze+flags+" --quiet")
		refuse(t, failed, analyze+flags+" --check", want, fromJob)
	}
	for _, flags := range []string{"-o done", "-o done --seed 1 --overwrite", "-o new/run --predictions p.csv", "-o new/run --features new/store --no-encode"} {
		if text := succeed(t, analyze+flags+" --check"); strings.Contains(text, "warning") || matches("new") {
			t.Errorf("%s: the check wrote something, or left something unchecked:\n%s", flags, text)
		}
	}
}

func TestCheckSaysWhatItLeftOutOfLargeData(t *testing.T) {
	manyPairs(t)
	succeed(t, analyze+"-o run --views benefit")
	const check = analyze + "-o run --views benefit --check "
	kit.WantText(t, succeed(t, check), "can be used", "of 720 rows were not opened")
	fail(t, failed, check+"--seed 1", "differs in its seed;")
	fail(t, failed, check+"--limit 700", "differs in its data;")
	fail(t, failed, check+"--group-column cue", "groups of unrelated rows")
	for _, row := range readCSV(t, "data/data.csv")[1:] {
		kit.Write(t, "data", row[1], "version https://git-lfs.github.com/spec/v1\n")
	}
	fail(t, failed, check, "no row can be used", "git-lfs")
}

func TestNoUsableRowIsAnErrorInEveryCommand(t *testing.T) {
	workspace(t, 40)
	whole := kit.Read(t, "data/scenes/000.png")
	kit.Write(t, "data", "cut.png", whole[:len(whole)/2])
	kit.Write(t, "data", "blank.csv", "image,text,label\nscenes/000.png,,real\n")
	kit.Write(t, "data", "cut.csv", "image,text,label\ncut.png,a caption,real\n")
	for _, line := range []string{
		"encode data/blank.csv --features s", "encode data/data.csv --train data/blank.csv --features s", "encode data/cut.csv --features s",
		"analyze data/blank.csv -o run", "analyze data/data.csv --train data/blank.csv -o run", "profile data/blank.csv",
	} {
		fail(t, failed, line+" --model model", "no row can be used", ".csv line 2")
	}
}

func TestTooFewGroupsNamesItsCause(t *testing.T) {
	workspace(t, 40)
	sound := readCSV(t, "data/data.csv")
	for _, c := range []struct {
		flags string
		edit  func(i int, row []string)
		want  string
	}{
		{"--group-column cue", func(int, []string) {}, "because --group-column joins"},
		{"--limit 15", func(int, []string) {}, "because --limit keeps 15 of 40 rows;"},
		{"", func(i int, row []string) { row[2] = fmt.Sprint("Caption ", i%10) }, "rows repeat the same"},
		{"", func(i int, row []string) { row[1] = fmt.Sprintf("scenes/%03d.png", i%10) }, " images;"},
		{"", func(i int, row []string) { row[1] += strings.Repeat("x", i%3) }, "because 26 rows are skipped (image missing 26);"},
	} {
		writeCSV(t, "data/data.csv", sound)
		editData(t, c.edit)
		fail(t, failed, analyze+"-o run "+c.flags, "groups of unrelated rows", c.want)
	}
}
