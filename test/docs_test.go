package test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// page is one Markdown file of the manual.
type page struct{ path, text string }

func manual(t *testing.T) (pages []page) {
	for _, pattern := range []string{"../README.md", "../docs/*.md", "../docs/*/*.md"} {
		paths, err := filepath.Glob(pattern)
		must(t, err)
		for _, path := range paths {
			pages = append(pages, page{path, readFile(t, path)})
		}
	}
	return pages
}

var (
	fencedBlock  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	profileStart = regexp.MustCompile(`^(#.*\n)*[a-z_.]+ = `)
	// A command begins a line or a code span, or follows a pipe. A table's cell is none.
	gangsawCommand = regexp.MustCompile("(?m)(?:^(?:    )?|`|\\| )(?:bin/)?gangsaw ([^`|\n]+)")
	shellWord      = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)
)

// prose is the page without its fenced blocks.
func (p page) prose() string { return fencedBlock.ReplaceAllString(p.text, "") }

// arguments splits a command as the shell would, up to its first comment, pipe or redirection.
func arguments(command string) (args []string) {
	for _, word := range shellWord.FindAllString(command, -1) {
		if strings.ContainsAny(word[:1], "#|<>&") {
			break
		}
		args = append(args, strings.Trim(word, `'"`))
	}
	return args
}

func TestEveryCommandInTheDocsParses(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	// An unknown command gets the help of the one above it.
	unknown := []string{s.ok("--help").stdout, s.ok("profile", "--help").stdout}
	seen := map[string]bool{"COMMAND --help": true}
	for _, p := range manual(t) {
		for _, match := range gangsawCommand.FindAllStringSubmatch(p.text, -1) {
			isSentence := strings.HasPrefix(match[0], "gangsaw") && strings.Contains(p.prose(), "\n"+match[0])
			if isSentence || seen[match[1]] {
				continue
			}
			seen[match[1]] = true
			if r := s.run(append(arguments(match[1]), "--help")...); r.status != 0 || slices.Contains(unknown, r.stdout) {
				t.Errorf("%s: gangsaw %s does not parse. %s", p.path, match[1], r.stderr)
			}
		}
	}
	if len(seen) < 50 {
		t.Errorf("only %d commands were found", len(seen))
	}
}

func TestEveryProfileInTheDocsPassesTheCheck(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	profiles := []page{
		{"examples/web.cfg", readFile(t, "../examples/web.cfg")},
		{"deploy/debian/logs.cfg", readFile(t, "../deploy/debian/logs.cfg")},
	}
	for _, p := range manual(t) {
		for _, block := range fencedBlock.FindAllStringSubmatch(p.text, -1) {
			if block[1] == "" && profileStart.MatchString(block[2]) {
				profiles = append(profiles, page{p.path, block[2]})
			}
		}
	}
	for _, p := range profiles {
		if r := s.run("profile", "check", "-p", s.write("web.cfg", p.text)); r.status != 0 || strings.Contains(r.stdout, "unused") {
			t.Errorf("%s:\n%s%s%s", p.path, p.text, r.stdout, r.stderr)
		}
	}
	if len(profiles) < 10 {
		t.Errorf("only %d profiles were found", len(profiles))
	}
}

func TestEveryRelativeLinkInTheDocsResolves(t *testing.T) {
	t.Parallel()
	link, heading := regexp.MustCompile(`\]\(([\w./-]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, p := range manual(t) {
		for _, match := range link.FindAllStringSubmatch(p.prose(), -1) {
			target := p.path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", p.path, err)
			} else if match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(page{text: readFile(t, target)}.prose(), -1), func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == match[2]
			}) {
				t.Errorf("%s: %s has no heading #%s", p.path, target, match[2])
			}
		}
	}
}

func TestTheDocsListEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	listed := readFile(t, "../docs/commands.md")
	_, list, _ := strings.Cut(s.ok("--help").stdout, "-a bd\n")
	for _, command := range regexp.MustCompile(`(?m)^  ([a-z][a-z-]+) +[A-Z]`).FindAllStringSubmatch(list, -1) {
		names := []string{command[1]}
		for _, flag := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`).FindAllStringSubmatch(s.ok(command[1], "--help").stdout, -1) {
			names = append(names, flag[1])
		}
		for _, name := range names {
			if !strings.Contains(listed, "`"+name+"`") && !strings.Contains(listed, "`"+name+" ") {
				t.Errorf("docs/commands.md lacks %s, of %s", name, command[1])
			}
		}
	}
}
