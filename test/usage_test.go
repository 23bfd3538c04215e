package test

import (
	"regexp"
	"strings"
	"testing"
)

func TestWrongUsageExitsWith2AndSaysWhatToDo(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("broken.cfg", "broken = {\n  log.processing.distributed.method = all_procesors\n}\n")
	for line, want := range map[string]string{
		"profil":                       `did you mean "profile"?`,
		"profil --format json":         `did you mean "profile"?`,
		"profile chek":                 `did you mean "check"?`,
		"profile show --timezon UTC":   `did you mean "--timezone"?`,
		"profile show -o jsno":         `did you mean "json"?`,
		"profile get":                  "gangsaw profile get --help",
		"profile show --set a":         "KEY=VALUE",
		"profile show --chunk-size 63": "--chunk-size: 63 is out of range",
		"profile show -p absent":       "gangsaw profile init absent",
		"profile init /var/log":        "name the profile first",
		"-p broken":                    "no command is given",
		"-a db":                        "unknown action",
		"profile check -p broken":      `broken.cfg:2: unknown method "all_procesors"; did you mean "all_processors"?`,
		"profile show -p \x1b[2J":      `\x1b[2J.cfg`,
	} {
		if r := s.run(strings.Fields(line)...).wantStatus(2).wantStderr(want); r.stdout != "" {
			t.Errorf("%s printed a result: %s", line, r.stdout)
		}
	}
}

func TestEveryCommandsHelpHasExamples(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.ok("--version").wantStdout("gangsaw ")
	_, list, _ := strings.Cut(s.ok("--help").stdout, "-a bd\n")
	commands := regexp.MustCompile(`(?m)^  ([a-z][a-z-]+) +[A-Z]`).FindAllStringSubmatch(list, -1)
	if len(commands) == 0 {
		t.Fatalf("no commands in:\n%s", list)
	}
	for _, command := range commands {
		if name := command[1]; name != "help" && name != "completion" {
			s.ok(name, "--help").wantStdout("Examples:")
		}
	}
}
