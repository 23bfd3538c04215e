package test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAlertIsSentOnceAfterUpdatesAndSurvivesAnOutage(t *testing.T) {
	t.Parallel()
	s, chat := newSandbox(t), newReceiver(t)
	s.write("hook", chat.url+"/s3cret\n")
	s.write("p.cfg", numberedProfile+`alerts = {
		channels.chat = { type = webhook url_file = hook }
		rules.errors = { search = "status:>=500" window = 1h above = 1 by = path }
	}`)
	wantKinds := func(want string) {
		t.Helper()
		got := ""
		for _, notice := range decodeLines(t, chat.String()) {
			got += fmt.Sprint(notice["gangsaw"].(map[string]any)["kind"], " ")
		}
		if got != want {
			t.Fatalf("the webhook got %q, want %q", got, want)
		}
	}
	s.run("alerts", "test", "chap", "-p", "p").wantStatus(2).wantStderr(`did you mean "chat"`)
	s.ok("alerts", "test", "-p", "p")
	wantKinds("test ")

	failure := fmt.Sprintf(`{"time":%q,"status":503,"path":"/\u001b[2J"}`+"\n", time.Now().Format(time.RFC3339))
	s.write("app.log", failure)
	s.ok("build", "-p", "p")
	s.ok("alerts", "-p", "p").wantStdout("errors", "ok")

	chat.down.Store(true)
	s.run("alerts", "test", "-p", "p").wantStatus(1).wantStderr("channel chat", "503")
	s.appendTo("app.log", failure)
	s.ok("update", "-p", "p").wantStderr("errors is firing", "is kept until channel chat takes it")
	s.ok("alerts", "-p", "p").wantStdout("firing", `/\x1b[2J`).wantStderr("503")

	chat.down.Store(false)
	s.ok("update", "-p", "p")
	s.ok("update", "-p", "p")
	wantKinds("test firing ")
	s.ok("update", "-p", "p", "--set", "alerts.rules.errors.above=5")
	wantKinds("test firing cleared ")
	history := s.ok("alerts", "history", "-p", "p", "-o", "json").objects()
	if len(history) != 2 || history[0].text("kind") != "cleared" || history[1].text("delivered") != `["chat"]` {
		t.Errorf("the history is %v", history)
	}
}

func TestServeRunsOutputsAndAlertsAndRepeatsNothingAfterARestart(t *testing.T) {
	t.Parallel()
	s, chat, far := newSandbox(t), newReceiver(t), newReceiver(t)
	s.write("app.log", numberedLines(0, 5))
	s.write("p.cfg", numberedProfile+fmt.Sprintf(`
		outputs.far = { type = http url = %q retry_for = 0s }
		alerts = { interval = 100ms channels.chat = { type = webhook url = %q } rules.silence.below = 1 }`, far.url, chat.url))
	serve := func() *process { return s.start("serve", "-p", "p", "--listen", "127.0.0.1:"+freePort(t)) }

	far.down.Store(true)
	p := serve()
	p.waitFor("output far is behind")
	eventually(t, "the alert", func() bool { return strings.Contains(chat.String(), "silence is firing") })
	far.down.Store(false)
	p.waitFor("output far has caught up")
	p.signal(syscall.SIGTERM).wait().wantStatus(0)

	p = serve()
	s.appendTo("app.log", fmt.Sprintf(`{"time":%q,"n":5}`+"\n", time.Now().Format(time.RFC3339)))
	eventually(t, "the alert to clear", func() bool { return strings.Contains(chat.String(), "silence has cleared") })
	p.signal(syscall.SIGTERM).wait().wantStatus(0)
	wantNumbered(t, far.String(), 6)
	if notices := decodeLines(t, chat.String()); len(notices) != 2 {
		t.Errorf("the webhook got %v", notices)
	}
}
