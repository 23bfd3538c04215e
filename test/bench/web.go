package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/dustin/go-humanize"
)

// web times the pages in Chromium, from asking for the address until the figures are in the page.
// The browser shares the machine with serve, and with the sender.
func (b *bench) web() {
	path, err := exec.LookPath("chromium")
	if err != nil {
		note("the pages", "not measured: chromium is not installed")
		return
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1360, 860), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	defer stop()
	browser, stop := chromedp.NewContext(allocator)
	defer stop()
	check(chromedp.Do(browser))

	in, flood := b.input("combined", b.mb), b.input("syslog", b.mb)
	b.build("web", in)()
	defer func() { check(os.RemoveAll(filepath.Join(b.dir, "web"))) }()
	missing := humanize.Comma(in.ByStatus["404"]) + " records"
	search := func(s serving) func() usage {
		return showPage(browser, s, "/search?q=status:404", fmt.Sprintf(`document.querySelector(".record") && total.textContent === %q`, missing))
	}
	overview := func(s serving) func() usage {
		return showPage(browser, s, "/", fmt.Sprintf(`document.querySelector(".figures dd")?.textContent.replaceAll(",", "") >= %d`, in.Records))
	}
	// Each first page is asked of a new serve, at a new address, so neither its cache nor the browser's helps.
	first := func(page func(serving) func() usage) func() usage {
		return func() usage {
			s := b.serveOn("web")
			defer s.stop()
			return page(s)()
		}
	}
	first(overview)() // A browser's very first page pays for starting it.
	runs := b.inTurn(first(overview), first(search))
	atMost("the overview appears", runs[0].seconds(), 1, " s")
	atMost("a first search appears, with its count and histogram", runs[1].seconds(), 1, " s")

	s := b.serveOn("web")
	defer s.stop()
	conn := s.dial()
	var sender sync.WaitGroup
	var done atomic.Bool
	sender.Go(func() {
		for !done.Load() {
			if err := sendFile(conn, flood.path); !done.Load() {
				check(err)
			}
		}
	})
	const stored = `gangsaw_input_records_total{input="syslog-tcp"}`
	await("the flood to be stored", 50*time.Millisecond, func() bool { return s.metric(stored) > 0 })
	start, before := time.Now(), s.metric(stored)
	runs = b.inTurn(overview(s), search(s))
	rate := (s.metric(stored) - before) / time.Since(start).Seconds()
	done.Store(true)
	check(conn.Close())
	sender.Wait()
	note("while syslog arrives at full rate: the overview", "%.2f s", runs[0].seconds())
	note("  a search", "%.2f s", runs[1].seconds())
	note("  stored meanwhile", "%.0f thousand events a second", rate/1000)
}

// showPage waits until an expression holds, which checks the page's figures too.
func showPage(browser context.Context, s serving, path, shown string) func() usage {
	return func() usage {
		defer func() { check(chromedp.Do(browser, chromedp.Navigate("about:blank"))) }()
		start := time.Now()
		check(chromedp.Do(browser, chromedp.Navigate("http://"+s.http+path)))
		await(shown, 20*time.Millisecond, func() bool { return must(chromedp.Run(browser, chromedp.Evaluate[bool]("Boolean("+shown+")"))) })
		return usage{seconds: time.Since(start).Seconds()}
	}
}
