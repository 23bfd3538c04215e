package profile

import (
	"maps"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestSetChangesOnlyWhatItMust(t *testing.T) {
	for _, c := range []struct{ text, key, value, want string }{
		{"a  =  1 # one\n", "a", "2", "a  =  2 # one\n"},
		{"a = 1", "a", "two words", `a = "two words"`},
		{"a = 'x'", "a", "y", "a = 'y'"},
		{"a = 'x'", "a", "it's", `a = "it's"`},
		{"a = `x\ny`", "a", `\d` + "\n", `a = "\\d\n"`},
		{"a = 1\na = 2\n", "a", "3", "a = 1\na = 3\n"},
		{"a = 'x'", "a", "x", "a = 'x'"},
		{"a = { # why\n}\n", "a", "1", "a = \"1\" # why\n\n"},
		{"", "a.b", "1", "a = {\n  b = \"1\"\n}\n"},
		{"a = 1 # end", "b", "2", "a = 1 # end\nb = \"2\"\n"},
		{"a.b = 1\n", "a.c", "2", "a.b = 1\na.c = \"2\"\n"},
		{"a = { b = 1 }", "a.c.d", "2", `a = { b = 1 c.d = "2" }`},
		{"a = {b = 1}", "a.c", "2", `a = {b = 1 c = "2" }`},
		{"  a = \"\" # none\n", "a.0.b", "1", "  a = {\n    0 = {\n      b = \"1\"\n    }\n  } # none\n"},
		{`a.b = 1 a = ""`, "a.c", "2", `a.b = 1 a = "" a = { c = "2" }`},
		{`x = { a = "" }`, "x.a.b", "1", `x = { a = { b = "1" } }`},
		{"web = {\r\n\tlog = {\r\n\t\ta = 1\r\n\t} # log\r\n}", "web.log.b", "2", "web = {\r\n\tlog = {\r\n\t\ta = 1\r\n\t\tb = \"2\"\r\n\t} # log\r\n}"},
		{"web = {\n}\n", "log.a", "1", "web = {\n  log = {\n    a = \"1\"\n  }\n}\n"},
	} {
		d := mustParse(t, c.text)
		if err := d.Set(c.key, c.value); err != nil || d.text != c.want {
			t.Errorf("%q, set %s: got %q, %v; want %q", c.text, c.key, d.text, err, c.want)
		}
	}
}

func TestSetRefusesToDestroy(t *testing.T) {
	const text = "a = { b = 1 }"
	for key, want := range map[string]string{"a": "is a group", "a.b.c": "is a value", "a..b": "not a key", "a b": "not a key", "": "not a key"} {
		d := mustParse(t, text)
		if err := d.Set(key, "x"); err == nil || !strings.Contains(err.Error(), want) || d.text != text {
			t.Errorf("%q: got %v and %q", key, err, d.text)
		}
	}
}

func TestDelete(t *testing.T) {
	for _, c := range []struct{ text, key, want string }{
		{"# top\ns = {\r\n  0 = {\r\n    p = 1\r\n  } # 0\r\n  1 = x\r\n}", "s.0", "# top\ns = {\r\n  1 = x\r\n}"},
		{"s = { a = 1 b = 2 c = 3 }", "s.b", "s = { a = 1 c = 3 }"},
		{"s.a.x = 1\ns.b = 2\ns = { a.y = 3 }", "s.a", "s.b = 2\ns = { }"},
		{"a = 1", "b", "a = 1"},
	} {
		d := mustParse(t, c.text)
		if err := d.Delete(c.key); err != nil || d.text != c.want {
			t.Errorf("%q, delete %s: got %q, %v; want %q", c.text, c.key, d.text, err, c.want)
		}
	}
}

func TestEditsKeepTheEncodingsOfWindows(t *testing.T) {
	const before, after = "web = {\r\n  a = \"é😀\"\r\n}\r\n", "web = {\r\n  a = \"é😀\"\r\n  b = \"ü\"\r\n}\r\n"
	for name, encode := range map[string]func(string) (string, error){
		"UTF-8 with a mark": unicode.UTF8BOM.NewEncoder().String,
		"UTF-16LE":          unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
		"UTF-16BE":          unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
	} {
		saved, _ := encode(before)
		want, _ := encode(after)
		d := mustParse(t, saved)
		if err := d.Set("b", "ü"); err != nil {
			t.Fatal(err)
		}
		if got, err := d.Bytes(); err != nil || string(got) != want || flat(d) != "a=é😀|b=ü" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestEditsAgreeWithAMap(t *testing.T) {
	starts := []string{"", "web = {\n # kept\n}", "web = { a = \"\" {# kept #} }", "# kept\r\na.a.a = 0\r\nb = { a = {} }\r\n"}
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.SampledFrom(starts).Draw(t, "start")
		d := mustParse(t, start)
		values := func() map[string]string {
			all := maps.Collect(d.Tree().Values())
			maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
			return all
		}
		model := values()
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				key, value := rapid.StringMatching(`[ab]\.[ab0]\.[abc]`).Draw(t, "key"), rapid.StringMatching(`[^\x00]+`).Draw(t, "value")
				if model[key] = value; d.Set(key, value) != nil {
					t.Fatalf("refused in %q", d.text)
				}
			},
			"delete": func(t *rapid.T) {
				key := rapid.StringMatching(`[ab](\.[ab0]){0,2}`).Draw(t, "key")
				maps.DeleteFunc(model, func(other, _ string) bool { return strings.HasPrefix(other+".", key+".") })
				if err := d.Delete(key); err != nil {
					t.Fatal(err)
				}
			},
			"": func(t *rapid.T) {
				if !maps.Equal(values(), model) || strings.Contains(start, "kept") && !strings.Contains(d.text, "# kept") {
					t.Fatalf("%q should hold %q", d.text, model)
				}
			},
		})
	})
}
