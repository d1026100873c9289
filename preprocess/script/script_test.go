package script

import "testing"

func TestWordsAreFoundInScriptsWithoutSpaces(t *testing.T) {
	for text, want := range map[string]string{
		"震惊！一只猫😱在盒子上":          "震 惊！ 一 只 猫😱 在 盒 子 上",
		"买iPhone15了，3.5万":      "买 iPhone15 了， 3.5 万",
		"東京タワーでコーヒーを":          "東 京 タワー で コーヒー を",
		"นอนที่นี่":            "น อ น ที่ นี่",
		"「猫」 and 犬 a-b":        "「猫」 and 犬 a-b",
		`well-known ¯\_(ツ)_/¯`: `well-known ¯\_(ツ)_/¯`,
		"회색 고양이, قطة, बिल्ली":  "회색 고양이, قطة, बिल्ली",
		"猫\xff犬": "猫\xff 犬",
		"":       "",
	} {
		if got := Spaced(text); got != want || HasBreaks(text) != (want != text) {
			t.Errorf("%q gives %q, and HasBreaks %v; want %q", text, got, HasBreaks(text), want)
		}
	}
}
