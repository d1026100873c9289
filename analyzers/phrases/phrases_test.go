package phrases

import (
	"slices"
	"strings"
	"testing"
)

func marked(text string, spans []Span) []string {
	var pieces []string
	for _, s := range spans {
		pieces = append(pieces, text[s.Start:s.End])
	}
	return pieces
}

// patternOf takes the whole of a text as one run.
func patternOf(text string, shapes bool) Pattern {
	c := Read(text)
	return c.pattern(run{0, len(c.words), shapes})
}

func TestSplitAndShape(t *testing.T) {
	const text = "NASA's  Covid19 #cafe\u0301 हिन्दी 5€\xff!"
	words := marked(text, split(text))
	want := []string{"NASA", "'", "s", "Covid19", "#", "cafe\u0301", "हिन्दी", "5", "€", "\xff", "!"}
	if !slices.Equal(words, want) {
		t.Fatalf("the words are %q; want %q", words, want)
	}
	for k, want := range strings.Fields("AA Po a Aaa99 Po aa aa 9 Sc So Po") {
		if got := shape(words[k]); got != want {
			t.Errorf("%q has the shape %s; want %s", words[k], got, want)
		}
	}
}

func TestVocabularyHoldsTheRunsOfSixCaptions(t *testing.T) {
	texts := slices.Concat(slices.Repeat([]string{"Look here!"}, 6), slices.Repeat([]string{"5 5 5"}, 5))
	var captions []Caption
	for _, text := range texts {
		captions = append(captions, Read(text))
	}
	v := NewVocabulary(captions)
	// Look, here, ! and their two pairs; their three shapes, two pairs and one triple.
	if len(v.Keys) != 11 {
		t.Errorf("there are %d motifs; want 11", len(v.Keys))
	}
	other := Read("5 HERE!")
	var names []string
	for _, motif := range v.Of(&other) {
		pattern := v.Pattern(motif, &other)
		names = append(names, pattern.Name())
	}
	slices.Sort(names)
	if want := []string{"has !", "has a punctuation mark", "here", "here!"}; !slices.Equal(names, want) {
		t.Errorf("the motifs are %q; want %q", names, want)
	}
}

func TestPatternsAreWordedAndMarked(t *testing.T) {
	question, opening := patternOf("?", false), patternOf("Is  it", false)
	question.AtEnd = true
	opening.AtStart = true
	for _, c := range []struct {
		pattern                        Pattern
		name, predicate, text, lacking string
		marks                          []string
	}{
		{patternOf("Circa", false), "circa", `say "circa"`, "né CIRCA 1900, circa", "circadian", []string{"CIRCA", "circa"}},
		{patternOf("!", false), "has !", `have "!"`, "wow!!! yes", "wow", []string{"!!!"}},
		{question, "ends with ?", `end with "?"`, "who? me? ", "who? me", []string{"?"}},
		{opening, "is it", `begin with "is it"`, "is IT, is it", "so is it", []string{"is IT"}},
		{patternOf("$20", true), "has a currency sign, then a number", "have a currency sign, then a number", "for £100", "100", []string{"£100"}},
		{Pattern{Style: Capitals}, "is in capitals", "are in capitals", "A BIG DOG", "a BIG dog", []string{"A BIG DOG"}},
		{Pattern{Style: TitleCase}, "is in title case", "are in title case", "Big Dog", "Big dog", []string{"Big Dog"}},
	} {
		if c.pattern.Name() != c.name || c.pattern.Predicate() != c.predicate {
			t.Errorf("got %q and %q; want %q and %q", c.pattern.Name(), c.pattern.Predicate(), c.name, c.predicate)
		}
		having, lacking := Read(c.text), Read(c.lacking)
		if got := marked(c.text, c.pattern.Spans(&having)); !slices.Equal(got, c.marks) || !c.pattern.In(&having) {
			t.Errorf("%s marks %q; want %q", c.name, got, c.marks)
		}
		if c.pattern.In(&lacking) || c.pattern.Spans(&lacking) != nil {
			t.Errorf("%s is found in %q", c.name, c.lacking)
		}
	}
}

func TestAllOfAHugeCaptionIsRead(t *testing.T) {
	filler := strings.Repeat("é!", 1<<16)
	text := "first " + filler + " middle " + filler + " last"
	c := Read(text)
	for _, word := range []string{"first", "middle", "last"} {
		pattern := patternOf(word, false)
		if got := marked(text, pattern.Spans(&c)); !slices.Equal(got, []string{word}) {
			t.Errorf("%q marks %q", word, got)
		}
	}
}

func TestARepostHasTheSameWordPairs(t *testing.T) {
	for original, repost := range map[string]string{
		"the bridge is closed today": "RT @someone: The bridge is CLOSED today!! https://example.org/x1",
		"大桥今天关闭":                     "大桥，今天关闭 https://example.org/x1",
	} {
		if got, want := WordPairs(repost), WordPairs(original); !slices.Equal(got, want) || len(want) < 4 {
			t.Errorf("%q has the pairs %v, and %q has %v", repost, got, original, want)
		}
	}
}
