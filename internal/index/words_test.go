package index

import (
	"regexp"
	"slices"
	"testing"
	"unicode"
)

func TestWords(t *testing.T) {
	got := Words("GET /a_b.html?x=192.0 Größe—日本語\xffend")
	if want := []string{"GET", "a_b", "html", "x", "192", "0", "Größe", "日本語", "end"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRegularExpressionsAgreeOnEveryRune(t *testing.T) {
	exact, anyCase := regexp.MustCompile(`[`+WordClass+`]`), regexp.MustCompile(`(?i)[`+WordClass+`]`)
	for r := rune(0); r < 0x32400; r++ { // No later rune is in a word.
		text := string(r)
		if want := IsWordRune(r); exact.MatchString(text) != want || anyCase.MatchString(text) != want {
			t.Fatalf("WordClass and IsWordRune differ on %U", r)
		}
		if other := unicode.SimpleFold(r); other != r && !slices.Equal(Keys("x"+text), Keys("X"+string(other))) {
			t.Fatalf("%U and %U have different keys", r, other)
		}
	}
}
