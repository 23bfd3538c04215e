package format

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gangsaw/gangsaw/internal/record"
)

const formatsPage = "../../docs/formats.md"

// namesTable words nameRules as the manual shows them.
func namesTable() string {
	programs := map[dialect]string{
		caddy: "Caddy", traefik: "Traefik", envoy: "Envoy", bunyan: "bunyan, pino", journald: "journald", mongodb: "MongoDB",
		postgres: "PostgreSQL", gelf: "GELF", heroku: "Heroku", webRequest: "web servers", w3c: "W3C", zeek: "Zeek",
		mysql: "MySQL", caddy | zeek: "Caddy, Zeek",
	}
	notes := map[reading]string{
		asDate: ", its date", asTarget: " and `query`", asRequestLine: ", split into `method`, `path`, `query` and `protocol`",
		asSeconds: ", from seconds", asMicros: ", from microseconds", asNanos: ", from nanoseconds",
		asSpan: ", if it names its unit", asSeverity: " and `level`",
	}
	table, above := "| Column | Names |\n|---|---|", ""
	for _, rule := range nameRules() {
		var names []string
		for name := range strings.FieldsSeq(rule.moved) {
			names = append(names, "`"+name+"`")
		}
		for name := range strings.FieldsSeq(rule.copied) {
			names = append(names, "`"+name+"`+")
		}
		cell := strings.Join(names, " ")
		if rule.only != 0 {
			cell = fmt.Sprintf("[%s: %s]", programs[rule.only], cell)
		}
		if column := "`" + record.Standard()[rule.col].Name + "`" + notes[rule.reading]; column != above {
			table, above = table+"\n| "+column+" |", column
		} else {
			table = strings.TrimSuffix(table, " |")
		}
		table += " " + cell + " |"
	}
	return table
}

func TestTheManualListsEveryFormatAndName(t *testing.T) {
	page, err := os.ReadFile(formatsPage)
	if err != nil {
		t.Fatal(err)
	}
	const opening, closing = "<!-- Written by: go test ./internal/format -update -->\n", "<!-- End of the table -->"
	above, rest, _ := strings.Cut(string(page), opening)
	_, below, _ := strings.Cut(rest, closing)
	want := []byte(above + opening + "\n" + namesTable() + "\n\n" + closing + below)
	if *update {
		if page, err = want, os.WriteFile(formatsPage, want, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sameLines(t, formatsPage, page, want)
	for _, f := range builtIn() {
		if !strings.Contains(above, "`"+f.Name+"`") {
			t.Errorf("%s does not list %s", formatsPage, f.Name)
		}
	}
}
