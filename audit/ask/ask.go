// Package ask puts a data set's rows to a served vision-language model. Its answers about the class make a predictions
// file, and those about the bias a file of model-labelled gold.
package ask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Options says whom to ask, and what. Data, Endpoint, Model and Out are needed.
type Options struct {
	Data    []string
	Reading dataset.Options
	Sample  int // ask about only this many random rows: those that analyze and annotate take with the same Seed
	Seed    int64

	Endpoint, Model string
	Question        string // Class, the default, or Bias
	Prompt          string // follows the picture and the caption, in place of the question's own
	MaxTokens       int
	Parallel        int
	Timeout         time.Duration // of one request

	Out       string
	Overwrite bool      // replace a file that holds anything but answers to the same requests
	Log       io.Writer // for progress; may be nil
}

// What Options that are 0 stand for.
const (
	DefaultMaxTokens = 16
	DefaultParallel  = 8
	DefaultTimeout   = 5 * time.Minute
)

// Result describes the file.
type Result struct {
	File              string   `json:"file"`
	Answers           int      `json:"answers"`
	Asked             int      `json:"asked"` // by this call; the others were in the file
	Refused           int      `json:"refused"`
	WithProbabilities int      `json:"with_probabilities"`
	Warnings          []string `json:"warnings"`
}

func (o Options) checked() (Options, error) {
	switch {
	case o.Model == "" || o.Out == "":
		return o, fault.Usagef("name the served model with --model, and the file to write with -o")
	case min(o.Sample, o.MaxTokens, o.Parallel, o.Reading.Limit) < 0 || o.Timeout < 0:
		return o, fault.Usagef("--sample, --limit, --max-tokens, --parallel and --timeout take numbers above 0")
	}
	o.Question = cmp.Or(o.Question, Class)
	o.MaxTokens = cmp.Or(o.MaxTokens, DefaultMaxTokens)
	o.Parallel = cmp.Or(o.Parallel, DefaultParallel)
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	return o, fault.OneOf("--question", o.Question, Class, Bias)
}

// Write asks what the file does not answer yet.
func Write(ctx context.Context, o Options) (*Result, error) {
	o, err := o.checked()
	if err != nil {
		return nil, err
	}
	s, err := newServer(o)
	if err != nil {
		return nil, err
	}
	defer s.http.HTTPClient.CloseIdleConnections()
	data, err := dataset.Read(ctx, o.Data, o.Reading, dataset.Pairs, o.Seed, o.Log)
	if err != nil {
		return nil, err
	}
	for _, source := range data.Sources {
		progress.Note(o.Log, "%s", source)
	}
	if len(data.Samples) == 0 {
		return nil, data.Unusable()
	}
	file, err := openAnswers(o, data)
	if err != nil {
		return nil, err
	}

	j := &job{server: s, file: file, result: &Result{File: o.Out, Warnings: append([]string{}, data.Warnings()...)}}
	err = cmp.Or(j.run(ctx, pending(o, data, file)), file.close())
	file.count(j.result)
	if err != nil && slices.ContainsFunc(file.all, file.answered) {
		err = fault.Errorf(err, "%s; %s keeps the answers so far, and the same command asks for the others", err.Error(), o.Out)
	}
	if err != nil {
		return nil, err
	}
	return j.result, nil
}

func openAnswers(o Options, data *dataset.Set) (*answers, error) {
	q, err := newQuestion(o, data.ClassNames())
	if err != nil {
		return nil, err
	}
	file := &answers{path: o.Out, model: o.Model, question: q, rows: map[request][]string{}}
	for i := range data.Samples {
		for _, condition := range q.conditions {
			file.all = append(file.all, request{&data.Samples[i], condition})
		}
	}
	manifests := output.Input{Role: "the data's manifest"}
	for _, source := range data.Sources {
		manifests.Paths = append(manifests.Paths, source.Path)
	}
	policy := output.Policy{Inputs: []output.Input{manifests}, Overwrite: o.Overwrite, WayOut: "name another file"}
	return file, policy.Check(output.File{Path: o.Out, Ours: file.resume, Otherwise: " and is not this model's answers to this prompt about this data"})
}

// pending lists the requests to send. Rows come in a random order, so that a job which is stopped leaves a fair sample.
func pending(o Options, data *dataset.Set, file *answers) (requests []request) {
	order := seeded.Order(o.Seed, "sample", len(data.Samples), func(i int) string { return data.Samples[i].ID })
	for _, i := range order[:min(len(order), cmp.Or(o.Sample, len(order)))] {
		for _, condition := range file.conditions {
			if r := (request{&data.Samples[i], condition}); !file.answered(r) {
				requests = append(requests, r)
			}
		}
	}
	return requests
}

// hopeless is how many new requests in a row, under one condition, may be turned down before the job stops.
const hopeless = 10

// job is one call of Write.
type job struct {
	*server

	mu       sync.Mutex // guards all below
	file     *answers
	result   *Result
	failures []string
	inARow   [3]int // failures, by condition
}

func (j *job) run(ctx context.Context, requests []request) error {
	bar := progress.Start(j.Log, "Asking", int64(len(requests)), "answers")
	defer bar.End()
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(j.Parallel)
	for _, r := range requests {
		if inner.Err() != nil {
			break
		}
		group.Go(func() error {
			given, err := j.ask(inner, r)
			if err != nil {
				return err
			}
			bar.Add(1)
			return j.record(r, given)
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil || len(j.failures) == 0 {
		return err
	}
	return fmt.Errorf("%d requests could not be answered, and count as refusals until they are (%s)", len(j.failures), j.failures[0])
}

func (j *job) ask(ctx context.Context, r request) (answer, error) {
	q := j.file.question
	parts, err := q.message(r.sample, r.condition)
	if err != nil {
		return answer{reply: err.Error(), failed: true}, nil //nolint:nilerr // one damaged picture must not stop the others
	}
	reply, err := j.complete(ctx, parts, !q.ofBias)
	if reason, is := errors.AsType[turnedDown](err); is {
		return answer{reply: string(reason), failed: true}, nil
	}
	if err != nil {
		return answer{}, err
	}
	given := answer{reply: fmt.Sprintf("%.2000s", j.withoutKey(cmp.Or(reply.Message.Content, reply.Message.Refusal)))}
	if k, found := q.choice(reply.Message.Content); found {
		given.choice, given.probabilities = q.choices[k], q.probabilities(reply.LogProbs, k)
	}
	return given, nil
}

func (j *job) record(r request, given answer) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.result.Asked++
	if !given.failed {
		j.inARow[r.condition] = 0
		return j.file.add(r, given)
	}
	j.failures = append(j.failures, given.reply)
	if failedBefore := j.file.rows[r] != nil; !failedBefore {
		j.inARow[r.condition]++
	}
	if j.inARow[r.condition] >= hopeless {
		return fmt.Errorf("%s turns down one request after another (%s); check --model, and that it takes pictures", j.address, given.reply)
	}
	return j.file.add(r, given)
}
