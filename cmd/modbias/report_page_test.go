package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/internal/testkit/browser"
)

const cards = "[...document.querySelectorAll('article')].filter(card => card.offsetHeight > 0)"

// choose sets a control as a reader would.
func (p *tab) choose(id, value string) {
	p.Helper()
	p.Eval(fmt.Sprintf("(c => { c.value = %q; c.dispatchEvent(new Event('input', { bubbles: true })) })(document.getElementById(%q))", value, id))
	p.Want(fmt.Sprintf("document.getElementById(%q).value", id), value)
}

// listed asks for more until there is none, and gives the ids on the cards.
func (p *tab) listed() []string {
	p.Helper()
	p.Eval("(more => { while (more && !more.hidden) more.click() })(document.querySelector('#more'))")
	ids := p.Eval(cards + ".map(card => card.querySelector('.id').textContent).join('\\n')")
	return strings.FieldsFunc(ids, func(r rune) bool { return r == '\n' })
}

// wantListed checks that the list has just the samples that pass, in any order, and that some do.
func (p *tab) wantListed(r *run.Run, passes func(*run.Sample) bool) {
	p.Helper()
	var want []string
	for i := range r.Samples {
		if passes(&r.Samples[i]) {
			want = append(want, r.Samples[i].ID)
		}
	}
	got := p.listed()
	slices.Sort(got)
	slices.Sort(want)
	if len(want) == 0 || !slices.Equal(got, want) {
		p.Errorf("the list has %d samples, want these %d: %.200q", len(got), len(want), want)
	}
}

func TestTheReportInABrowser(t *testing.T) {
	hostileRun(t)
	r := kit.Must(run.Open("run"))(t)
	browser.Each(t, func(t *testing.T, b *browser.Browser) { readTheReport(t, b, r) })
}

func readTheReport(t *testing.T, b *browser.Browser, r *run.Run) {
	for name, test := range map[string]func(*tab, *run.Run){
		"text": textStaysText, "search": searching, "filters": filtering, "sorting": sorting, "back": goingBack,
		"terms": explainedTerms, "highlights": highlights, "firmness": firmness, "learned rule": learnedRule, "one row": oneRow,
		"link": shortcutLink, "hidden id": hiddenID, "reload": reloading, "phone": reportOnAPhone, "division": divisionAddsUp, "enlarging": enlarging,
	} {
		t.Run(name, func(t *testing.T) { test(openPage(t, b, "run/report.html"), r) })
	}
}

func textStaysText(p *tab, r *run.Run) {
	p.Await(cards + ".every(c => c.querySelector('img').naturalWidth > 0 && c.querySelector('.heat').naturalWidth == 4 && c.querySelector('.dots'))")
	p.wantListed(r, func(*run.Sample) bool { return true })
	p.Await(cards + ".every(c => c.querySelector('img').naturalWidth > 0)")
	p.Want("document.querySelectorAll('img[src=x], .caption b, td b, td i:not([class]), .id i').length", 0)
	p.Want(cards+".every(c => c.querySelector('.caption').textContent.startsWith(`"+markup+"`))", true)
	p.Click("#flow")
	p.Want("getComputedStyle(document.querySelector('.heat')).display", "none")

	p.Resize(360, 700)
	p.Want("document.documentElement.scrollWidth <= innerWidth", true)
	own := fileURL(p.T, "run/report.html") // Firefox does not list it
	if got := slices.DeleteFunc(p.Requests(), func(address string) bool { return address == own }); len(got) > 0 {
		p.Errorf("the page made the requests %q", got)
	}
}

func searching(p *tab, r *run.Run) {
	const first = cards + "[0]?.querySelector('.id').textContent"
	for i := 0; i < len(r.Samples) && !p.Failed(); i += 17 {
		p.choose("search", r.Samples[i].ID)
		p.Want(first, r.Samples[i].ID)
	}
	p.choose("search", "REPORTEDLY picture")
	p.wantListed(r, func(s *run.Sample) bool { return strings.Contains(s.Text, "reportedly") })
	p.choose("search", "no such words")
	p.Shows("0 of 120 match")
}

func filtering(p *tab, r *run.Run) {
	p.choose("class", "fake")
	p.wantListed(r, func(s *run.Sample) bool { return s.Class == "fake" })
	p.choose("label", "MB")
	p.wantListed(r, func(s *run.Sample) bool { return s.Class == "fake" && s.Bias == "MB" })
	p.Click("#clear")
	p.choose("kind", "unsolved")
	p.wantListed(r, func(s *run.Sample) bool { return s.Kind == "unsolved" })
	p.Click("#clear")
	p.choose("flag", "lacks-images")
	p.wantListed(r, func(s *run.Sample) bool { return slices.Contains(s.Flags, "lacks-images") })

	// A shortcut's name links to its samples.
	id := r.Summary.Shortcuts[0].ID
	p.Click(".shortcut a")
	p.Await(fmt.Sprintf("document.querySelector('#shortcut').value == %q", id))
	p.wantListed(r, func(s *run.Sample) bool { return slices.Contains(s.Shortcuts, id) })
}

func sorting(p *tab, r *run.Run) {
	byID := map[string]*run.Sample{}
	for i := range r.Samples {
		byID[r.Samples[i].ID] = &r.Samples[i]
	}
	for order, key := range map[string]func(*run.Sample) float64{
		"margin":    func(s *run.Sample) float64 { return s.Margin },
		"firm":      func(s *run.Sample) float64 { return -s.Margin },
		"stability": func(s *run.Sample) float64 { return *s.Stability },
		"data":      func(s *run.Sample) float64 { return float64(s.Row) },
	} {
		p.choose("sort", order)
		ids := p.listed()
		for i := 1; i < len(ids); i++ {
			if key(byID[ids[i]]) < key(byID[ids[i-1]])-1e-6 {
				p.Fatalf("sorted by %s, %s follows %s", order, ids[i], ids[i-1])
			}
		}
		last := byID[ids[len(r.Samples)-1]]
		kit.WantText(p, p.Eval(cards+".at(-1).innerText"), fmt.Sprintf("margin %.2f", last.Margin), fmt.Sprintf("image %.2f", last.Scores.PImage))
	}
}

func goingBack(p *tab, _ *run.Run) {
	p.TypeInto("#class", "f")
	p.TypeInto("#search", "rted")
	before := p.listed()
	// A page with this listener is loaded anew on the way back, as it is whenever the browser has not kept it.
	p.Eval("addEventListener('unload', () => {})")
	p.Go(fileURL(p.T, kit.Write(p, p.TempDir(), "elsewhere.html", "<!doctype html><meta charset=utf-8><p>elsewhere")))
	p.Back()
	p.Await("document.querySelector('#class')?.value == 'fake' && document.querySelector('#search').value == 'rted'")
	if after := p.listed(); len(before) == 0 || !slices.Equal(after, before) {
		p.Errorf("the list had %d samples, and has %d after Back", len(before), len(after))
	}
}

// explainedTerms checks that each term is first met where it is defined.
func explainedTerms(p *tab, _ *run.Run) {
	const firstUse = `(term => {
		const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
		while (texts.nextNode()) {
			const around = texts.currentNode.parentElement;
			if (!around.closest('.warnings, script') && term.test(texts.currentNode.data)) return around.tagName;
		}
	})(/(?<!\p{L})%ss?(?!\p{L})/iu)`
	for _, term := range strings.Fields("UI MB UT detector shortcut look view gap benefit flow causal core ε vote margin stability kind flag") {
		if tag := p.Eval(fmt.Sprintf(firstUse, term)); tag != "DFN" {
			p.Errorf("%q first appears in %s", term, tag)
		}
	}
}

func highlights(p *tab, r *run.Run) {
	p.choose("search", "reportedly")
	p.wantListed(r, func(s *run.Sample) bool { return strings.Contains(s.Text, "reportedly") })
	p.Want(cards+".filter(c => ![...c.querySelectorAll('.caption mark')].some(m => m.textContent.includes('reportedly'))).length", 0)

	var used []string
	for _, s := range r.Samples {
		for _, at := range s.Highlights {
			used = append(used, s.Text[at[0]:at[1]])
		}
	}
	p.Click("#clear")
	p.choose("sort", "data")
	p.listed()
	p.Want("[...document.querySelectorAll('article mark')].map(mark => mark.textContent).join('|')", strings.Join(used, "|"))
}

func firmness(p *tab, r *run.Run) {
	refitted := r.Summary.Shares["bias"]["UT"].Refitted
	from, to := figure.Ends(100*refitted[0], 100*refitted[1])
	p.Shows(from+"–"+to, fmt.Sprintf("share of %d refits", r.Summary.Stability.Refits), "Stability under 0.8")
	p.Want("document.querySelector('#shares').textContent.includes('with the fitting')", true)
	p.choose("search", r.Samples[0].ID)
	p.Shows(fmt.Sprintf("stability %.2f", *r.Samples[0].Stability))
}

func learnedRule(p *tab, r *run.Run) {
	gold := [][]string{{"id", "bias"}}
	for _, s := range r.Samples {
		gold = append(gold, []string{s.ID, string(s.Bias)})
	}
	writeCSV(p.T, "taught.csv", gold)
	succeed(p.T, "relabel run -o learned --overwrite --learn taught.csv")
	p.Go(fileURL(p.T, "learned/report.html") + "#sort=data")
	odds := kit.Must(run.Open("learned"))(p).Samples[0].Probabilities
	p.Shows("learned from 120 labelled examples", "cross-validated", fmt.Sprintf("UI %.2f · MB %.2f · UT %.2f", odds[0], odds[1], odds[2]))
	p.Want("document.querySelector('#epsilon') || document.querySelector('#evidence').textContent.includes('ε')", false)

	kit.WantText(p, succeed(p.T, "figures learned -o drawn"), "has no threshold")
	wantRows(p.T, "drawn/shares.csv", "learned learned rule UI")
}

func oneRow(p *tab, _ *run.Run) {
	writeCSV(p.T, "data/one.csv", readCSV(p.T, "data/data.csv")[:2])
	succeed(p.T, "analyze data/one.csv --detectors run -o one")
	p.Go(fileURL(p.T, "one/report.html"))
	p.Shows("This sample ", "By the detectors of the run run", "1 of 1 match")
	p.Want("/NaN|Inf|undefined/.test(document.body.innerText)", false)
}

func TestTheReportOfOtherRuns(t *testing.T) {
	leaningRun(t)
	kit.OK(t, os.CopyFS("project", os.DirFS(filepath.Join(packageDir, "testdata/released"))))
	succeed(t, "relabel project/runs/first -o project/runs/second")
	browser.Each(t, func(t *testing.T, b *browser.Browser) {
		p := openPage(t, b, "run/report.html")
		p.listed()
		p.Shows("alone solves 25% of these 40 samples (95% interval: 14 to 40%), where chance would give 12%", "no picture in this file", "threshold ε")
		p.choose("search", "r3") // and r30 to r39
		p.Want(cards+".length + ' ' + "+cards+"[0].querySelector('.figures').innerText", "11 gap +0.80 · margin 0.55\nbenefit\u00a0+0.80\nimage 0.90 · text 0.50 · joint 0.90")

		p = openPage(t, b, "project/runs/second/report.html")
		p.wantListed(kit.Must(run.Open("project/runs/second"))(t), func(*run.Sample) bool { return true })
		p.Want("document.querySelectorAll('article mark').length", 0)
	})
}

// The run has three classes, long captions in other scripts, a repeated picture, skipped rows, and pictures that are gone.
func TestTheReportOfAnUntidyRun(t *testing.T) {
	workspace(t, 180)
	replant(t, "--rate 0")
	long := []string{strings.Repeat("洪水淹没了街道", 60), strings.Repeat("غمرت المياه الشارع ", 40), strings.Repeat("น้ำท่วมถนน", 60)}
	editData(t, func(i int, row []string) {
		row[3] = []string{"real", "fake", "satire"}[i%3]
		switch {
		case i%3 == 2 && i < 75:
			row[1] = "scenes/002.png"
		case i >= 177:
			row[2] = ""
		case i >= 174:
			row[2] = long[i%3]
		}
	})
	succeed(t, analyze+"-o first")
	r := kit.Must(run.Open("first"))(t)
	for _, s := range r.Samples[100:110] {
		kit.OK(t, os.Remove(s.StrongestPicture().Path))
	}
	succeed(t, "relabel first -o run")
	browser.Each(t, func(t *testing.T, b *browser.Browser) {
		p := openPage(t, b, "run/report.html")
		p.Shows("satire 59", "3 of 180 rows are skipped", "samples are repeats")
		p.wantListed(r, func(*run.Sample) bool { return true })
		p.Want(cards+".filter(card => !card.querySelector('img')).length", 10)
		p.Want("/NaN|Inf|undefined/.test(document.body.innerText)", false)
		p.Resize(390, 700)
		p.Want("document.documentElement.scrollWidth <= innerWidth", true)
		for _, caption := range long {
			p.choose("search", string([]rune(caption)[:4]))
			p.wantListed(r, func(s *run.Sample) bool { return s.Text == strings.TrimSpace(caption) })
		}
	})
}

func enlarging(p *tab, _ *run.Run) {
	const width = "document.querySelector('#enlarged img').getBoundingClientRect().width"
	p.Click(".sheet .detail")
	p.Await(width + " > 400 && document.querySelector('#enlarged img').src == document.querySelector('.sheet .detail').src")
	p.Type(browser.Escape)
	p.Await(width + " == 0 && document.activeElement.closest('.sheet')")
}

func shortcutLink(p *tab, _ *run.Run) {
	for range 2 {
		p.Click(".shortcut a")
		p.Await("Math.abs(document.querySelector('#find').getBoundingClientRect().top) < 2 && document.activeElement.textContent == 'Find a sample'")
		p.Eval("scrollTo(0, 0)")
	}
}

func hiddenID(p *tab, r *run.Run) {
	s := r.Samples[0]
	p.choose("class", map[string]string{"fake": "real", "real": "fake"}[s.Class])
	p.choose("search", s.ID)
	p.Shows("the filters hide it")
	p.Click("#unfilter")
	p.Want(cards+"[0].querySelector('.id').textContent", s.ID)
	p.Shows(fmt.Sprintf("It is %s because %s.", s.Bias, r.Why(&s)))
}

func reloading(p *tab, _ *run.Run) {
	p.choose("sort", "data")
	p.listed()
	const inSight = "Math.abs(document.querySelectorAll('article')[100]?.getBoundingClientRect().top) < 5"
	p.Eval("document.querySelectorAll('article')[100].scrollIntoView()")
	p.Await(inSight)
	p.Reload()
	p.Await(inSight)
}

func reportOnAPhone(p *tab, _ *run.Run) {
	p.Resize(390, 700)
	p.Want("(heads => heads.length > 2 && heads.every(th => th.getBoundingClientRect().right <= innerWidth))([...document.querySelectorAll('thead th')].filter(th => /^UT/.test(th.textContent)))", true)
}

// The first table has every sample once, under the label and the solver that samples.csv gives it.
func divisionAddsUp(p *tab, _ *run.Run) {
	rows, counts := readCSV(p.T, "run/samples.csv"), map[string]int{}
	for _, row := range rows[1:] {
		counts[row[slices.Index(rows[0], "solved_by")]+row[2]]++
	}
	for k, part := range []string{"image", "text", "either", "both", "none"} {
		ui, mb, ut := counts[part+"UI"], counts[part+"MB"], counts[part+"UT"]
		p.Want(fmt.Sprintf("[...document.querySelector('#division').rows[%d].cells].slice(-4).map(cell => cell.textContent).join(' ')", k+1), fmt.Sprint(ui+mb+ut, ui, mb, ut))
	}
	p.Want("document.querySelector('#variants').rows.length", 7)
}
