package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modality-bias-eval/modbias/audit"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/internal/testkit/browser"
)

const pictureShown = "document.querySelector('#image')?.complete && document.querySelector('#image').naturalWidth > 0"

func (p *tab) signIn(name string) {
	p.Helper()
	p.Eval("document.querySelector('#name').select()")
	p.TypeInto("#name", name+browser.Enter)
}

// press waits for the picture before each key, as a person would.
func (p *tab) press(keys string) {
	p.Helper()
	for _, key := range keys {
		p.Await(pictureShown)
		p.Type(string(key))
	}
}

// download returns the path of the gold file.
func (p *tab) download() string {
	p.Helper()
	dir := p.TempDir()
	p.SaveDownloadsIn(dir)
	p.Type("d")
	for range 1500 {
		// Firefox makes the file before it fills it.
		if found, _ := filepath.Glob(filepath.Join(dir, "*")); len(found) == 1 && strings.HasSuffix(found[0], ".csv") && len(kit.Read(p, found[0])) > 0 {
			return found[0]
		}
		time.Sleep(20 * time.Millisecond)
	}
	p.Fatal("nothing was downloaded")
	return ""
}

// wantAnswers downloads the gold file, and checks its answers.
func (p *tab) wantAnswers(want ...string) (path string) {
	p.Helper()
	path = p.download()
	var got []string
	for _, row := range readCSV(p.T, path)[1:] {
		got = append(got, row[1])
	}
	if !slices.Equal(got, want) {
		p.Errorf("the download holds %q, want %q", got, want)
	}
	return path
}

// load chooses a file, and waits for the page to say something.
func (p *tab) load(path, says string) {
	p.Helper()
	p.Want("document.querySelectorAll('input[type=file]').length", 1)
	if p.Failed() {
		p.FailNow()
	}
	p.Choose("#file", kit.Must(filepath.Abs(path))(p))
	p.Await(fmt.Sprintf("document.body.innerText.includes(%q)", says))
}

func TestAnnotatingFromTheKeyboard(t *testing.T) {
	hostileRun(t)
	succeed(t, "annotate run -n 5 -o page")
	succeed(t, "relabel run -o other --rule paper")
	succeed(t, "annotate other -n 5 -o same")
	sameFile(t, "page/index.html", "same/index.html") // so it holds nothing of the labels
	fail(t, failed, "annotate run -n 6 -o page", "--overwrite")

	browser.Each(t, annotateFromTheKeyboard)
}

func annotateFromTheKeyboard(t *testing.T, b *browser.Browser) {
	p := openPage(t, b, "page/index.html")
	p.Type("Rater 1d" + browser.Enter)
	p.press("132" + browser.Left + "4")
	p.Await(pictureShown)
	p.Want("document.querySelector('#text').textContent.startsWith(`"+markup+"`) && document.images.length", 1)
	p.Reload()
	p.Click("#known button")
	p.Want("document.querySelector('#position').textContent", "Sample 4 of 5")

	p.press("21")
	gold := p.wantAnswers("UI", "UT", "cannot tell", "MB", "UI")
	for _, row := range readCSV(t, gold)[1:] {
		if !strings.HasPrefix(row[0], "'=") || filepath.Base(gold) != "gold-Rater-1d.csv" {
			t.Errorf("%s has the id %q", gold, row[0])
		}
	}
	// Ids with quotation marks and commas come back from the file.
	p.Eval("localStorage.clear()")
	p.load(gold, "added from the file: 5")
	// The page shows the samples that --sample picks.
	succeed(t, analyze+"-o sampled --sample 5 --features run/features")
	if e := result[audit.Evaluation](t, "evaluate sampled --gold "+gold); e.N != 4 || e.CannotTell != 1 || e.GoldShare["UI"] != 0.5 {
		t.Errorf("evaluate gives %+v", e)
	}
	for _, address := range p.Requests() {
		if !strings.HasPrefix(address, "file:") {
			t.Errorf("the page asked for %s", address)
		}
	}
}

func TestTheAnnotationPageLosesNoWork(t *testing.T) {
	t.Chdir(t.TempDir())
	kit.OK(t, os.CopyFS("project", os.DirFS(filepath.Join(packageDir, "testdata/released"))))
	succeed(t, "annotate project/runs/first -n 8 -o page")
	browser.Each(t, loseNoWork)
}

func loseNoWork(t *testing.T, b *browser.Browser) {
	for name, test := range map[string]func(p *tab){
		"second annotator": secondAnnotator, "double click": doubleClick, "slow picture": slowPicture, "two tabs": twoTabs,
		"no storage": noStorage, "full storage": fullStorage, "loading": loadingAFile, "earlier answers": earlierAnswers,
		"space": spaceAfterAClick, "skipped": skippedSample, "phone": onAPhone, "names": namesThatDiffer, "corrections": correctionsFromASpreadsheet,
	} {
		t.Run(name, func(t *testing.T) {
			p := openPage(t, b, "page/index.html")
			p.Eval("localStorage.clear()")
			p.Reload()
			test(p)
		})
	}
}

func secondAnnotator(p *tab) {
	p.signIn("Ann")
	p.press("11")
	p.Reload()
	p.Want("document.querySelector('#work').hidden && document.querySelector('#name').value == ''", true)
	p.Type("3") // a newcomer who starts at once
	p.signIn("Bob")
	p.press("3")
	p.wantAnswers("UT")
	p.Reload()
	p.Shows("Go on as Ann (2 labelled)", "Go on as Bob (1 labelled)")
	p.signIn("ann")
	p.wantAnswers("UI", "UI")
}

func doubleClick(p *tab) {
	p.signIn("Ann")
	p.Await(pictureShown)
	p.Click("[data-answer=MB]")
	// The second half comes once the next picture is there, however long that takes.
	p.Await(pictureShown)
	p.Eval("document.querySelector('[data-answer=MB]').dispatchEvent(new PointerEvent('click', { detail: 2, pointerType: 'mouse', bubbles: true }))")
	p.Await(pictureShown)
	p.Click("[data-answer=MB]")
	p.wantAnswers("MB", "MB")
}

func slowPicture(p *tab) {
	second := regexp.MustCompile(`images/\w+\.jpg`).FindAllString(string(kit.Read(p, "page/index.html")), 2)[1]
	held, release := context.WithCancel(p.Context())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/"+second {
			<-held.Done()
		}
		http.FileServer(http.Dir("page")).ServeHTTP(w, r)
	}))
	p.Cleanup(server.Close)
	// Navigate would wait for the picture that is held.
	p.Eval(fmt.Sprintf("setTimeout(() => location = %q)", server.URL))
	p.Await("location.protocol == 'http:' && document.readyState != 'loading'")
	p.Eval("document.querySelector('#name').focus()")
	p.Type("Ann" + browser.Enter)
	p.press("1")
	p.Shows("Sample 2 of 8")
	p.Want("[...document.images].filter(image => image.naturalWidth > 0).length", 0)
	p.Type("2") // of a picture that nobody has seen
	release()
	p.press("3")
	p.wantAnswers("UI", "UT")
}

func twoTabs(p *tab) {
	p.signIn("Ann")
	p.press("1")
	other := openPage(p.T, p.Browser, "page/index.html")
	other.signIn("Ann")
	other.press("23")
	p.Raise()
	p.Await("Object.values(localStorage).some(stored => stored.includes('UT'))")
	p.wantAnswers("UI", "MB", "UT")
	p.Await("document.querySelector('#count').textContent == '3 labelled'")
}

func noStorage(p *tab) {
	p.Eval("Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('denied', 'SecurityError') } })")
	p.signIn("Ann")
	p.Shows("not saving your answers")
	p.press("12")
	p.Eval("document.querySelector('#change')?.click()")
	p.signIn("Bob")
	p.Eval("document.querySelector('#change')?.click()")
	p.signIn("Ann")
	const leaving = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
	p.Want(leaving, true)
	p.wantAnswers("UI", "MB")
	p.Want(leaving, false)
}

// A full storage still reads, and gives the answers as they were before.
func fullStorage(p *tab) {
	p.signIn("Ann")
	p.press("1")
	p.Eval("Storage.prototype.setItem = () => { throw new DOMException('full', 'QuotaExceededError') }")
	p.press("23")
	p.Shows("not saving your answers")
	p.wantAnswers("UI", "MB", "UT")
}

func loadingAFile(p *tab) {
	p.signIn(`=Zoë, "Z"`)
	p.press("143")
	gold := p.download()
	p.Eval("localStorage.clear()")
	p.Reload()
	p.load(gold, "added from the file: 3")
	p.Shows(`Labelling as =Zoë, "Z"`, "Sample 4 of 8")
	p.press("1" + browser.Left + browser.Left + "2")
	p.load(gold, "those were kept: 1")

	content := string(kit.Read(p, gold))
	for says, content := range map[string]string{
		"its first line is not":      "id,label\n1,fake\n",
		"row 4 is cut short":         content[:len(content)-4],
		"row 2 has none of":          strings.Replace(content, ",UI,", ",image,", 1),
		"no answer to any sample":    "id,bias,annotator\nstranger,UI,Ann\n",
		`the answers of =Bob, "Z"`:   strings.ReplaceAll(content, "Zoë", "Bob"),
		"is of a second annotator":   strings.Replace(content, "Zoë", "Bob", 1),
		"are of other samples: 1. K": "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n") + `stranger,UI,"'=Zoë, ""Z"""`,
	} {
		p.load(kit.Write(p, p.TempDir(), "other.csv", content), says)
	}
	p.wantAnswers("UI", "cannot tell", "MB", "UI")
}

// earlierAnswers gives answers on the first release's page, which annotate then replaces.
func earlierAnswers(p *tab) {
	kit.OK(p, os.RemoveAll("earlier"))
	first := kit.Read(p, packageDir, "testdata/first-annotation-page.html")
	kit.OK(p, os.CopyFS("earlier/images", os.DirFS("page/images")))
	kit.Write(p, "earlier", "index.html", first)
	p.Go(fileURL(p.T, "earlier/index.html"))
	p.signIn("Ann")
	p.press("3" + browser.Right + "4")

	const annotate = "annotate project/runs/first -o earlier -n "
	refuse(p.T, failed, annotate+"7", "--overwrite")
	succeed(p.T, annotate+"8 --overwrite")
	p.Reload()
	p.Shows("Go on as Ann (2 labelled)")
	p.signIn("Ann")
	p.press("1")
	p.wantAnswers("UT", "UI", "cannot tell")
}

func spaceAfterAClick(p *tab) {
	p.signIn("Ann")
	p.Await(pictureShown)
	p.Click("[data-answer=UT]")
	p.press("  ")
	p.wantAnswers("UT")
}

func skippedSample(p *tab) {
	p.signIn("Ann")
	p.press("1" + browser.Right + "111111")
	p.Shows("That was the last sample. Still without an answer: 1 of 8")
	p.download()
	p.Shows("downloaded. Still without an answer: 1 of 8")
	p.press("u2")
	p.Shows("All samples are labelled")
}

func onAPhone(p *tab) {
	p.Resize(390, 660)
	p.signIn("Ann")
	p.Want("[...document.querySelectorAll('#answers button')].map(b => b.getBoundingClientRect()).every(b => b.top > 0 && b.bottom <= innerHeight)", true)
}

func namesThatDiffer(p *tab) {
	files := map[string]bool{}
	for _, name := range []string{"A B", "A-B", "A.B", "A_2e_B"} {
		p.signIn(name)
		files[filepath.Base(p.download())] = true
		p.Click("#change")
	}
	if len(files) != 4 {
		p.Errorf("four people get the files %v", files)
	}
}

func correctionsFromASpreadsheet(p *tab) {
	p.signIn("Ann")
	p.press("113")
	rows := readCSV(p.T, p.download())
	rows[2][1] = "Cannot tell"
	saved := "\ufeff"
	for _, row := range rows {
		saved += `"` + strings.Join(row, `";"`) + "\"\r\n"
	}
	p.load(kit.Write(p, p.TempDir(), "saved.csv", saved), "those were kept: 1")
	p.Click("#correct")
	p.wantAnswers("UI", "cannot tell", "UT")
}
