package ask

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/modality-bias-eval/modbias/preprocess/table"
)

var sentenceEnd = regexp.MustCompile(`[.!]\s|\n`)

// choice finds what a reply has chosen. That must be all of it, or all of its first sentence, or all of that sentence on
// one side of a colon. A class that is merely mentioned, as in "this is not fake", is no answer.
func (q *question) choice(reply string) (choice int, found bool) {
	if _, afterThought, thinks := strings.Cut(reply, "</think>"); thinks {
		reply = afterThought
	}
	reply = table.Trim(reply)
	sentence := sentenceEnd.Split(reply, 2)[0]
	before, after, _ := strings.Cut(sentence, ":")
	first, named := q.spellings.Find(bare(before))
	if last, also := q.spellings.Find(bare(after)); also {
		return last, !named || first == last
	}
	for _, part := range []string{reply, sentence} {
		if choice, found = q.spellings.Find(bare(part)); found {
			return choice, true
		}
	}
	return first, named
}

func bare(answer string) string { return strings.Trim(answer, " .!*\"'") }

// probabilities reads each choice's from the alternatives to the reply's first word. It gives nil unless that word's
// first token settles the choice. One that is not among the alternatives gets 0.
func (q *question) probabilities(logProbs *openai.LogProbs, chosen int) []float64 {
	if logProbs == nil {
		return nil
	}
	at := slices.IndexFunc(logProbs.Content, func(t openai.LogProb) bool { return table.Key(t.Token) != "" })
	if at < 0 {
		return nil
	}
	first := logProbs.Content[at]
	if k, found := q.spellings.Starting(first.Token); !found || k != chosen || len(first.TopLogProbs) < 2 {
		return nil
	}
	// A choice's likeliest spelling stands for it. Adding them up could put another ahead of the one that the model gave.
	p := make([]float64, len(q.choices))
	for _, other := range first.TopLogProbs {
		if k, found := q.spellings.Starting(other.Token); found {
			p[k] = max(p[k], math.Exp(other.LogProb))
		}
	}
	if p[chosen] == 0 || p[chosen] < slices.Max(p) {
		return nil
	}
	return p
}
