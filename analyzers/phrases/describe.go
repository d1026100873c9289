package phrases

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// verb is what one caption does, and what several do.
type verb struct{ one, several string }

var styleNames = map[Style]string{Capitals: "in capitals", TitleCase: "in title case", LowerCase: "all in lower case"}

// Name is short. That of a run of words is the run itself, such as "you wont believe this". Others say what a
// caption does: "ends with ?", or "is in capitals". It also covers any other spellings.
func (p *Pattern) Name(spellings ...Pattern) string {
	does, objects := p.with(spellings)
	if p.HasWords() {
		return strings.Join(objects, " or ")
	}
	return does.one + " " + strings.Join(objects, " or ")
}

// Predicate completes a sentence that begins "34 captions": `say "circa"`, or `end with "?"`.
func (p *Pattern) Predicate(spellings ...Pattern) string {
	does, objects := p.with(spellings)
	if p.Style != NoStyle || p.Shapes {
		return does.several + " " + objects[0]
	}
	return does.several + ` "` + strings.Join(objects, `" or "`) + `"`
}

// with gives a verb that is true of all the spellings, and their objects.
func (p *Pattern) with(spellings []Pattern) (does verb, objects []string) {
	common := *p
	objects = []string{p.object()}
	for _, other := range spellings {
		common.AtStart = common.AtStart && other.AtStart
		common.AtEnd = common.AtEnd && other.AtEnd
		if !slices.Contains(objects, other.object()) {
			objects = append(objects, other.object())
		}
	}
	return common.verb(), objects
}

// SpellsAlike says whether two runs differ only in marks, accents, repeated characters, or one letter in four.
func (p *Pattern) SpellsAlike(other *Pattern) bool {
	if p.Style != NoStyle || other.Style != NoStyle || p.Shapes || other.Shapes {
		return false
	}
	a, b := p.skeleton(), other.skeleton()
	return 4*levenshtein.ComputeDistance(string(a), string(b)) <= min(len(a), len(b))
}

func (p *Pattern) skeleton() []rune {
	runes := []rune(norm.NFKD.String(p.object()))
	if p.HasWords() {
		runes = slices.DeleteFunc(runes, func(r rune) bool { return !isAlphanumeric(r) })
	}
	return slices.Compact(runes)
}

// HasWords says whether the pattern is spelt out, and holds more than marks.
func (p *Pattern) HasWords() bool {
	return p.Style == NoStyle && !p.Shapes && strings.ContainsFunc(p.Example, isAlphanumeric)
}

func (p *Pattern) verb() verb {
	switch {
	case p.Style != NoStyle:
		return verb{"is", "are"}
	case p.AtStart && p.AtEnd:
		return verb{"is only", "are only"}
	case p.AtStart:
		return verb{"begins with", "begin with"}
	case p.AtEnd:
		return verb{"ends with", "end with"}
	case p.HasWords():
		return verb{"says", "say"}
	}
	return verb{"has", "have"}
}

func (p *Pattern) object() string {
	if p.Style != NoStyle {
		return styleNames[p.Style]
	}
	if !p.Shapes {
		return strings.Join(strings.Fields(strings.ToLower(p.Example)), " ")
	}
	var names []string
	for _, span := range split(p.Example) {
		names = append(names, shapeName(p.Example[span.Start:span.End]))
	}
	return strings.Join(names, ", then ")
}
