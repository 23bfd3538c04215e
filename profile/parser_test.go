package profile

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/gangsaw/gangsaw/internal/fault"
)

func mustParse(t interface{ Fatal(...any) }, text string) *Document {
	d, err := Parse("web.cfg", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func flat(d *Document) string {
	var pairs []string
	for key, value := range d.Tree().Values() {
		pairs = append(pairs, key+"="+value)
	}
	return strings.Join(pairs, "|")
}

var syntax = map[string]string{
	"":                              "",
	"a=1 b={c=2 d={e=3}}":           "a=1|b.c=2|b.d.e=3",
	"z = 1 a.b.c = 2 a = { d = 3 }": "z=1|a.b.c=2|a.d=3",
	`a = { 0 = 0 } a = ""`:          "a=",
	"a = 1 a = 2":                   "a=2",
	`a = { b = 1 } a = ""`:          "a=",
	"a = 1# x\n{# b = 2\n c = { #}d = 4 # end":      "a=1|d=4",
	"a = 1{# x #} b = 2 # old Mac\rc = 3":           "a=1|b=2|c=3",
	`a = "x # y }" b = 'it\'s "so"'`:                `a=x # y }|b=it's "so"`,
	`a = "\"\\\n\d+\t"`:                             "a=\"\\\n\\d+\\t",
	"a = `x\r\n  \"y\\n\" # z\\`":                   "a=x\n  \"y\\n\" # z\\",
	"a = \"two\nlines\" b = 1":                      "a=two\nlines|b=1",
	"0 = x 2nd-x_y = y é = z":                       "0=x|2nd-x_y=y|é=z",
	`a = "$x {=y=}" b = $lang.x c = {= f(1) # 2 =}`: "a=$x {=y=}|b=$lang.x|c={= f(1) # 2 =}",
	`a = { b = /x/{c,d}.log} e = C:\logs\n.log`:     `a.b=/x/{c,d}.log|e=C:\logs\n.log`,
	"a =\n{\n b =\n 1\n}":                           "a.b=1",
	`"a b" = 1`:                                     "a b=1",
	"\uFEFFa\u00a0=\u00a01\r\n":                     "a=1",
	"# caf\xe9\na = \"caf\xe9\"":                    "a=caf\xe9",
	"web = { log.a = 1 } # web":                     "log.a=1",
	"copied = { log.a = 1 }":                        "log.a=1",
	"web = { log.a = 1 } web.log.b = 2 log.c = 3":   "log.a=1|log.b=2|log.c=3",
	"log = { log = 1 }":                             "log.log=1",
}

func TestSyntax(t *testing.T) {
	for text, want := range syntax {
		if got := flat(mustParse(t, text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOuterNodeOfAwkwardlyNamedProfiles(t *testing.T) {
	for file, text := range map[string]string{
		"log.cfg": "log = { log = { a = 1 } }", "x/log.cfg": "log = { a = 1 }", "my.site.cfg": "my.site = { log.a = 1 }",
	} {
		if d, err := Parse(file, []byte(text)); err != nil || flat(d) != "log.a=1" {
			t.Errorf("%s: %s is misread (%v)", file, text, err)
		}
	}
}

func TestSyntaxErrorsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\na = {\n b = 1\n":             `web.cfg:2: the group "a" is never closed`,
		"a = 1\n}":                      `web.cfg:2: this "}" closes no group`,
		"a = 1\nb = my logs\nc = 2":     `web.cfg:2: expected "=" after "logs"`,
		"a = \"1\", b = 2":              "no commas",
		"a =\nb = 2":                    `web.cfg:1: "a" has no value`,
		"a = { b = }":                   `"b" has no value`,
		"\n\na = 'x":                    "web.cfg:3: the quote (') that opens here is never closed",
		"a = \"x\nb = 1\nc = \"y\"\n":   `web.cfg:1: the quoted value of "a" runs on to line 3`,
		"a = 1\n{# b":                   `web.cfg:2: this "{#" comment is never closed`,
		"a = {= b":                      `"{=" is never closed`,
		"a..b = 1":                      "empty part",
		"= 1":                           "expected a name",
		"a = “x”":                       "curly quotes",
		"a\x00 \x00=\x00":               "UTF-16 with no byte order mark",
		strings.Repeat("a = {", 100000): "more than 100 deep",
		strings.Repeat("a.", 100000):    "more than 100 deep",
		strings.Repeat(" ", maxSize+1):  "larger than 16 MiB",
	} {
		if _, err := Parse("web.cfg", []byte(text)); !fault.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestNestingAtTheLimit(t *testing.T) {
	d := mustParse(t, strings.Repeat("a = {", maxDepth-1)+"a = 1"+strings.Repeat("}", maxDepth-1))
	if want := strings.Repeat("a.", maxDepth-1) + "a=1"; flat(d) != want {
		t.Errorf("got %s", flat(d))
	}
}

func largeProfile(lines int) string {
	var text strings.Builder
	text.WriteString("web = {\n  log.fields = {\n")
	for i := range lines / 4 {
		fmt.Fprintf(&text, "    f%d = {\n      label = \"$lang_stats.field_labels.f%[1]d\"\n      index = %[1]d\n    } # f%[1]d\n", i)
	}
	return text.String() + "  }\n}\n"
}

func TestLargeProfileKeepsOrderAndLines(t *testing.T) {
	fields := mustParse(t, largeProfile(12000)).Tree().Find("log.fields").Children
	if last := fields[len(fields)-1]; len(fields) != 3000 || last.Name != "f2999" || last.Where != "web.cfg:11999" {
		t.Errorf("%d fields, the last %+v", len(fields), last)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, lines := range []int{12000, 120000} {
		text := largeProfile(lines)
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			for b.Loop() {
				mustParse(b, text).Tree()
			}
		})
	}
}

// FuzzProfile holds any profile that parses to three rules: it reads back from Text, a Set changes one value
// and no other, and a Delete removes one node and no other.
func FuzzProfile(f *testing.F) {
	for text := range syntax {
		f.Add(text, "a.b", `x"y`)
	}
	f.Fuzz(func(t *testing.T, text, key, value string) {
		d, err := Parse("", []byte(text))
		if err != nil {
			if !fault.IsUsage(err) {
				t.Fatalf("not a usage error: %v", err)
			}
			return
		}
		if again, err := parse("", d.Tree().Text()); err != nil {
			t.Fatal(err)
		} else if copied := (&Document{statements: again}); flat(copied) != flat(d) {
			t.Fatalf("%q reads back as %q", flat(d), flat(copied))
		}
		before := others(d, key)
		if d.Set(key, value) != nil {
			return
		}
		if got := d.Tree().Find(key); got == nil || got.Value != value || !maps.Equal(others(d, key), before) {
			t.Fatalf("after Set: %q", d.text)
		}
		if err := d.Delete(key); err == nil && (d.Tree().Find(key) != nil || !maps.Equal(others(d, key), before)) {
			t.Fatalf("after Delete: %q", d.text)
		}
	})
}

// others returns the values that lie neither at, above nor under key.
func others(d *Document, key string) map[string]string {
	values := maps.Collect(d.Tree().Values())
	maps.DeleteFunc(values, func(other, _ string) bool {
		return strings.HasPrefix(key+".", other+".") || strings.HasPrefix(other, key+".")
	})
	return values
}
