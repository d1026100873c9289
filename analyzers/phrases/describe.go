package phrases

import "strings"

// verb is what one caption does, and what several do.
type verb struct{ one, several string }

var styleNames = map[Style]string{Capitals: "in capitals", TitleCase: "in title case", LowerCase: "all in lower case"}

// Name is short. That of a run of words is the run itself, such as "you wont believe this". Others say what a
// caption does: "ends with ?", or "is in capitals".
func (p *Pattern) Name() string {
	if p.HasWords() {
		return p.object()
	}
	return p.verb().one + " " + p.object()
}

// Predicate completes a sentence that begins "34 captions": `say "circa"`, or `end with "?"`.
func (p *Pattern) Predicate() string {
	if p.Style != NoStyle || p.Shapes {
		return p.verb().several + " " + p.object()
	}
	return p.verb().several + ` "` + p.object() + `"`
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
