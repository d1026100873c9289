package ask

import (
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestOnlyAChoiceIsAnAnswer(t *testing.T) {
	q := kit.Must(newQuestion(Options{}, []string{"fake", "real", "false connection", "-1", "1"}))(t)
	for reply, want := range map[string]string{
		" Fake.": "fake", "**REAL**": "real", "Answer: fake": "fake", "Real. It shows a street.": "real", "fake\n\nBecause": "fake",
		"Fake: the sky is green": "fake", "False-connection": "false connection", "<think>real?</think>\nfake": "fake", "-1": "-1", "1.": "1",
		"": "", "It is not fake.": "", "real, fake": "", "real: fake": "", "false": "", "I cannot help with that.": "", "<think>fake": "", "--1": "",
		"Fake? No, real.": "",
	} {
		got := ""
		if k, found := q.choice(reply); found {
			got = q.choices[k]
		}
		if got != want {
			t.Errorf("%q is taken for %q, want %q", reply, got, want)
		}
	}
}

func TestATokenThatStartsTwoClassesGivesNoProbabilities(t *testing.T) {
	q := kit.Must(newQuestion(Options{}, []string{"miscaptioned", "misleading", "true"}))(t)
	alternatives := []openai.TopLogProbs{{Token: "mis", LogProb: -0.1}, {Token: "true", LogProb: -3}}
	if p := q.probabilities(&openai.LogProbs{Content: []openai.LogProb{{Token: "mis", TopLogProbs: alternatives}}}, 1); p != nil {
		t.Errorf("got %v", p)
	}
}

func TestTheModelIsAskedWhatPeopleAre(t *testing.T) {
	page := strings.Join(strings.Fields(string(kit.Read(t, "../annotate/page.html"))), " ")
	for _, words := range []string{
		"Take the class as right. Cover the text and ask whether the image alone would tell you the class. Then cover the image and ask the same of the text.",
		"The image gives the class away, and the text adds little.", "The text gives the class away, and the image adds little.",
		"Neither half dominates: you need both, or each does about as well as the other.",
	} {
		kit.WantText(t, page, words)
		kit.WantText(t, biasPrompt, words)
	}
}
