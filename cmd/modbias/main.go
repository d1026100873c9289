// Command modbias labels image-text samples by the modality that gives their class away.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// Exit statuses.
const (
	done        = 0
	failed      = 1
	wrongUsage  = 2
	interrupted = 130
)

func init() { cobra.EnableCommandSorting = false }

func main() {
	abortOnCrash()
	// The heap is mostly rows and features that stay to the end, so letting it double only wastes memory.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(35)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// app is what all commands share.
type app struct {
	stdout, stderr io.Writer
	json, quiet    bool
	details        bool // of a run's summary
	started        bool // the flags and arguments were accepted
	printed        bool // stdout has its result
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, stderr: stderr}
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return done
	}
	status, message := failed, err.Error()
	switch {
	case fault.IsUsage(err):
		status = wrongUsage
	case !a.started:
		status, message = wrongUsage, fmt.Sprintf("%s; see %s --help", strings.Join(strings.Fields(message), " "), command.CommandPath())
	case ctx.Err() != nil:
		status, message = interrupted, "interrupted; run the same command again to resume"
	}
	fmt.Fprintln(stderr, "modbias:", safe.Line(message))
	if a.json && !a.printed {
		_ = disk.EncodeJSON(stdout, map[string]string{"error": message})
	}
	return status
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: "modbias",
		Long: `modbias labels each image-text sample by what gives its class away:
UI (the image alone), UT (the text alone) or MB (neither dominates).

Start with "modbias demo", or "modbias inspect" on your own data.`,
		Version:           audit.Version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as one JSON object")
	root.PersistentFlags().BoolVarP(&a.quiet, "quiet", "q", false, "print no progress")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Analyse", []*cobra.Command{a.demo(), a.inspect(), a.analyze(), a.explain(), a.filter(), a.export()}},
		{"Audit models", []*cobra.Command{a.ask(), a.rank()}},
		{"Publish", []*cobra.Command{a.compare(), a.breakdown(), a.figures()}},
		{"Check against gold", []*cobra.Command{a.annotate(), a.evaluate(), a.relabel(), a.plant()}},
		{"Operate", []*cobra.Command{a.encode(), a.profile(), a.fetch(), a.doctor()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID = group.title
			command.Flags().SortFlags = false
			work := command.RunE
			command.RunE = func(c *cobra.Command, args []string) error {
				a.started = true
				return work(c, args)
			}
			root.AddCommand(command)
		}
	}
	return root
}

// log is where progress goes.
func (a *app) log() io.Writer {
	if a.quiet {
		return nil
	}
	return a.stderr
}

// print shows a result as JSON or as text, and then its warnings, which --quiet does not hide.
func (a *app) print(result any, warnings []string, text func(io.Writer)) (err error) {
	a.printed = true
	if a.json {
		err = disk.EncodeJSON(a.stdout, result)
	} else {
		var out strings.Builder
		text(&out)
		_, err = io.WriteString(a.stdout, out.String())
	}
	for _, warning := range warnings {
		fmt.Fprintln(a.stderr, "warning:", safe.Line(warning))
	}
	return err
}
