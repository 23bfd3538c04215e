package main

import (
	"io"
	"strings"
	"testing"

	"github.com/gangsaw/gangsaw/internal/fault"
)

func TestSawmillSpellings(t *testing.T) {
	root := newApp(nil, io.Discard, io.Discard).rootCommand()
	for line, want := range map[string]string{
		"-p web -a bd":                           "build-database -p web",
		"-a update_database a.log -p web":        "update-database a.log -p web",
		"-psp 8000 -a=sps -psh wisteria":         "parse-server --port=8000 --host=wisteria",
		"-a pl -":                                "parse -",
		"-rn pages -df Mar/2025 -a ect":          "report --output=csv pages --date-filter=Mar/2025",
		"-a rdd -df -2024":                       "expire --date-filter=-2024",
		"-log.source.0.pathname a=b -a bd":       "build-database --set=log.source.0.pathname=a=b",
		"build -other.key=1 -pweb.cfg":           "build --set=other.key=1 -pweb.cfg",
		"parse --regex -a --db -x.y -- -a bd":    "parse --regex -a --db -x.y -- -a bd",
		"search -debug -step -count:1 -- -limit": "search  -debug  -step  -count:1 -- -limit",
		"-p web search -example.com -a -df 2025": "-p web search  -example.com  -a --date-filter=2025", // A space hides a term from cobra.
	} {
		if got, err := rewriteSawmill(root, strings.Fields(line)); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %s", line, got, err, want)
		}
	}
	for line, want := range map[string]string{
		"-a build_databse": `did you mean "build_database"?`, "-a": "needs a value", "-a bd -a ud": "twice", "-a bd -log.x": "needs a value",
		"search -limit 3": "write --limit for the flag, or NOT limit", "tail x -db=a": "write --db", "report -help": "write --help",
		"build -strict": "write --strict", "-output json status": "write --output",
	} {
		if _, err := rewriteSawmill(root, strings.Fields(line)); !fault.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}
